import SwaggerUI from 'swagger-ui-dist/swagger-ui-bundle.js';
import 'swagger-ui-dist/swagger-ui.css';
import { root } from './report.js';

const spec = {
  openapi: '3.0.0',
  info: { title: 'Tea shop', version: '1' },
  components: { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Shop' } } },
  security: [{ key: [] }],
  paths: { '/orders': { get: { summary: 'List the orders', responses: { 200: { description: 'The orders' } } } } },
};
SwaggerUI({ spec, domNode: root, validatorUrl: null });
