import { IdIndex } from "./id-index.js";

/** The endings of recordings and pictures, and of the arrays that hold their embeddings. */
const MEDIA_ENDINGS = /(\.(npy|wav|flac|m4a|mp3|ogg|opus|sph|jpe?g|png|pgm|bmp|tiff?)){1,2}$/i;
const SEVERAL = -1;

export function stemOf(name: string): string {
  return name.normalize("NFC").replace(MEDIA_ENDINGS, "");
}

/** Finds a set's items by id. */
export class IdPlaces {
  readonly #index: IdIndex;
  readonly #areNumbered: boolean;
  #stems?: Map<string, number>;

  constructor(
    readonly ids: string[],
    readonly source: string,
  ) {
    this.#areNumbered = ids.every((id, place) => wholeNumberIn(id) === place);
    this.#index = IdIndex.of(ids);
  }

  /** An export puts a quote before an id that a spreadsheet would take for a formula, and pandas ".0" after a number. */
  find(id: string): number | undefined {
    const respelt = (other: string): number | undefined => (other === id ? undefined : this.#exact(other));
    return (
      this.#exact(id) ??
      respelt(id.replace(/^'|(?<=^\d+)\.0$/, "")) ??
      respelt(id.normalize("NFC")) ??
      respelt(id.normalize("NFD"))
    );
  }

  /** A list may name `a.wav` or `a` where the set has its embedding, `a.npy`, and no other item of that stem. */
  findLoosely(id: string): number | undefined {
    return this.find(id) ?? this.findByStem(id);
  }

  findByStem(id: string): number | undefined {
    if (this.#areNumbered) return undefined;
    if (!this.#stems) {
      this.#stems = new Map();
      for (const [place, stem] of this.ids.map(stemOf).entries())
        this.#stems.set(stem, this.#stems.has(stem) ? SEVERAL : place);
    }
    const place = this.#stems.get(stemOf(id));
    return place === SEVERAL ? undefined : place;
  }

  /** The places of the ids that are spelt exactly as in the set, and -1 for the others. */
  findExact(ids: string[]): Int32Array {
    return this.#areNumbered ? Int32Array.from(ids, (id) => this.#exact(id) ?? -1) : this.#index.findAll(ids);
  }

  #exact(id: string): number | undefined {
    const place = this.#areNumbered ? wholeNumberIn(id) : this.#index.find(id);
    return place >= 0 && place < this.ids.length ? place : undefined;
  }
}

/** -1 unless the text is a whole number as `String` writes it. */
function wholeNumberIn(text: string): number {
  let number = text === "" || (text.length > 1 && text.startsWith("0")) ? -1 : 0;
  for (let at = 0; at < text.length && number >= 0; at++) {
    const digit = text.charCodeAt(at) - 48;
    number = digit >= 0 && digit <= 9 ? 10 * number + digit : -1;
  }
  return number;
}
