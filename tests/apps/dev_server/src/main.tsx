// A shop with five faults, which tests/apps/test_dev_server.py finds.
import { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { type Seed, total } from './price';
import './shop.css';

function Shop() {
  const [seeds, setSeeds] = useState<Seed[]>([]);
  const [quantity, setQuantity] = useState('1');
  const [said, say] = useState('');
  useEffect(() => void fetch('/api/seeds').then((answer) => answer.json()).then(setSeeds), []);
  const order = () => fetch('/api/orders', { method: 'POST', body: JSON.stringify({ quantity }) });
  function signIn(form: FormData) {
    if (form.get('password') !== 'sow the beans' || !confirm('Stay signed in?')) return;
    history.pushState(null, '', '/account');
    say(`Welcome, ${form.get('user')} of the ${form.get('plot')} plot`);
  }
  return (
    <main>
      <h1>Seed shop</h1>
      <ul>{seeds.map((seed) => <li key={seed.name}>{seed.name}</li>)}</ul>
      <button onClick={() => say(`Total: ${total(seeds)}`)}>Add up</button>
      <label>Quantity <input value={quantity} onChange={(event) => setQuantity(event.target.value)} /></label>
      <button onClick={order}>Order</button>
      <div className="coupon"><button onClick={() => say('Coupon used')}>Use coupon</button><div className="ribbon" /></div>
      <div className="seasons">Spring, summer, autumn</div>
      <button className="help"><svg width="9" height="9" /></button>
      <form action={signIn}>
        <label>User <input name="user" /></label>
        <label>Password <input name="password" type="password" /></label>
        <label>Plot <select name="plot"><option>north</option><option>south</option></select></label>
        <button>Sign in</button>
      </form>
      <p role="status">{said}</p>
    </main>
  );
}

createRoot(document.getElementById('root')!).render(<Shop />);
