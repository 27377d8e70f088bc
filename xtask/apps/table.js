import DataTable from 'datatables.net';
import { root } from './report.js';

const rows = await (await fetch('/rows')).json();
const columns = ['Order', 'Customer', 'Total'].map(name => ({ title: name, data: name, render: DataTable.render.text() }));
new DataTable(root.appendChild(document.createElement('table')), { data: rows, columns, order: [], pageLength: 25, language: { paginate: { next: 'Next' } } });
