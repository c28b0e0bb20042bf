const SEED = 42n;
const FACTORS = [0x87c37b91114253d5n, 0x4cf5ad432745937fn];
const COMPLEMENTS: Record<string, string> = { A: "T", C: "G", G: "C", T: "A" };

/** The `s` least hashes of the k-mers of A, C, G and T, each taken on the strand where it sorts first. */
export function leastHashes(letters: Uint8Array, k: number, s: number): BigUint64Array {
  let kept: BigUint64Array = new BigUint64Array();
  let fresh: bigint[] = [];
  let forward = "";
  let reverse = "";
  for (const letter of letters) {
    const base = String.fromCharCode(letter & 0xdf);
    const known = base in COMPLEMENTS;
    forward = known ? (forward + base).slice(-k) : "";
    reverse = known ? (COMPLEMENTS[base] + reverse).slice(0, k) : "";
    if (forward.length < k) continue;
    // Mash keeps 32 bits of a hash when there are no more k-mers than that can tell apart.
    const hash = BigInt.asUintN(k <= 16 ? 32 : 64, murmur(forward < reverse ? forward : reverse));
    if (kept.length < s || hash < kept[s - 1]) fresh.push(hash);
    if (fresh.length < s) continue;
    kept = leastOf([...kept, ...fresh], s);
    fresh = [];
  }
  return leastOf([...kept, ...fresh], s);
}

export function leastOf(hashes: bigint[], s: number): BigUint64Array {
  return BigUint64Array.from(new Set(hashes)).sort().subarray(0, s);
}

const wrap = (value: bigint): bigint => BigInt.asUintN(64, value);
const rotate = (value: bigint, by: bigint): bigint => wrap(value << by) | (value >> (64n - by));
const padded = Buffer.alloc(32);

/** The first half of Austin Appleby's MurmurHash3_x64_128, for at most 32 letters. */
function murmur(text: string): bigint {
  padded.fill(0).write(text, "latin1");
  const scrambled = (at: number, half: number): bigint =>
    wrap(rotate(wrap(padded.readBigUInt64LE(at + 8 * half) * FACTORS[half]), half ? 33n : 31n) * FACTORS[1 - half]);
  let h1 = SEED;
  let h2 = SEED;
  for (let at = 0; at < text.length; at += 16) {
    const whole = at + 16 <= text.length;
    h1 ^= scrambled(at, 0);
    if (whole) h1 = wrap((rotate(h1, 27n) + h2) * 5n + 0x52dce729n);
    h2 ^= scrambled(at, 1);
    if (whole) h2 = wrap((rotate(h2, 31n) + h1) * 5n + 0x38495ab5n);
  }
  h2 ^= BigInt(text.length);
  h1 = wrap((h1 ^ BigInt(text.length)) + h2);
  return wrap(avalanche(h1) + avalanche(wrap(h2 + h1)));
}

function avalanche(value: bigint): bigint {
  const once = wrap((value ^ (value >> 33n)) * 0xff51afd7ed558ccdn);
  const twice = wrap((once ^ (once >> 33n)) * 0xc4ceb9fe1a85ec53n);
  return twice ^ (twice >> 33n);
}
