import { Button, Checkbox, DatePicker, Form, Input, Radio, Select, Slider } from 'antd';
import { createElement as h } from 'react';
import { createRoot } from 'react-dom/client';
import { report, root } from './report.js';

const numbered = (word, count) => Array.from({ length: count }, (_, at) => ({ value: at + 1, label: `${word} ${at + 1}` }));
const item = (label, field, more) => h(Form.Item, { label, name: label.toLowerCase(), ...more }, field);

createRoot(root).render(h(Form, { onFinish: values => report({ ...values, date: values.date?.format('YYYY-MM-DD') }) },
  item('Name', h(Input), { rules: [{ required: true }] }),
  item('Tea', h(Select, { showSearch: { optionFilterProp: 'label' }, options: numbered('Blend', 200), placeholder: 'Choose' })),
  item('Shelf', h(Select, { options: numbered('Shelf', 40) })),
  item('Date', h(DatePicker)),
  item('Size', h(Radio.Group, { options: ['Small', 'Large'] })),
  item('Strength', h(Slider)),
  item('Milk', h(Checkbox), { valuePropName: 'checked' }),
  h(Button, { htmlType: 'submit' }, 'Order')));
