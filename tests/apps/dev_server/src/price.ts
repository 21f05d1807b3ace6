export interface Seed {
  name: string;
  price?: { cents: number };
}

export function total(seeds: Seed[]): number {
  return seeds.reduce((sum: number, seed: Seed) => sum + seed.price!.cents, 0);
}
