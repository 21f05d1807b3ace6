import react from '@vitejs/plugin-react';

// The shop's API. It wants `quantity` as a number.
async function api(request, response) {
  const body = Buffer.concat(await Array.fromAsync(request)).toString();
  const order = request.method === 'POST' && JSON.parse(body);
  const seeds = [{ name: 'Radish', price: { cents: 250 } }, { name: 'Kale' }];
  const isBad = order && typeof order.quantity !== 'number';
  response.writeHead(isBad ? 422 : 200, { 'content-type': 'application/json' });
  response.end(JSON.stringify(isBad ? { error: 'quantity must be a number' } : order || seeds));
}

export default { plugins: [react(), { name: 'api', configureServer: (server) => void server.middlewares.use('/api', api) }] };
