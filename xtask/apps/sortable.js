import Sortable from 'sortablejs';
import { report, root } from './report.js';

root.innerHTML = ['Boil', 'Warm', 'Steep', 'Pour', 'Sip'].map(step => `<div data-id="${step}" style="padding: 12px; border: 1px solid">${step}</div>`).join('');
// The fallback follows the pointer, where the default is native drag and drop.
const list = Sortable.create(root, { animation: 150, forceFallback: location.search === '?fallback', onEnd: () => report(list.toArray()) });
