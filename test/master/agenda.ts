/** Simulated time: a heap of things to do. */
export class Agenda {
  now = 0;
  #heap = [];

  after(seconds, action) {
    const heap = this.#heap;
    const item = { at: this.now + seconds, action };
    let place = heap.length;
    for (; place > 0 && heap[(place - 1) >> 1].at > item.at; place = (place - 1) >> 1)
      heap[place] = heap[(place - 1) >> 1];
    heap[place] = item;
  }

  step() {
    const heap = this.#heap;
    const [next] = heap;
    const last = heap.pop();
    let place = 0;
    for (let child = 1; child < heap.length; place = child, child = 2 * child + 1) {
      if (child + 1 < heap.length && heap[child + 1].at < heap[child].at) child++;
      if (heap[child].at >= last.at) break;
      heap[place] = heap[child];
    }
    if (heap.length > 0) heap[place] = last;
    this.now = next.at;
    next.action();
  }
}
