// NODE_PATH leads to the linter's packages.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const languageOptions = { sourceType: 'commonjs', globals: require('globals').node };

export default [require('@eslint/js').configs.recommended, { files: ['*.js'], languageOptions }];
