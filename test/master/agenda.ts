/** Simulated time: a heap of things to do. The heap holds only numbers, so that sifting it follows no pointer. */
export class Agenda {
  now = 0;
  #times = [];
  #slots = [];
  #actions = [];
  #freeSlots = [];

  after(seconds, action) {
    const times = this.#times;
    const at = this.now + seconds;
    const slot = this.#freeSlots.pop() ?? this.#actions.length;
    this.#actions[slot] = action;
    let place = times.length;
    for (; place > 0 && times[(place - 1) >> 1] > at; place = (place - 1) >> 1) this.#move((place - 1) >> 1, place);
    times[place] = at;
    this.#slots[place] = slot;
  }

  step() {
    const times = this.#times;
    const slot = this.#slots[0];
    const last = times.length - 1;
    this.now = times[0];
    let place = 0;
    for (let child = 1; child < last; place = child, child = 2 * child + 1) {
      if (child + 1 < last && times[child + 1] < times[child]) child++;
      if (times[child] >= times[last]) break;
      this.#move(child, place);
    }
    this.#move(last, place);
    times.pop();
    this.#slots.pop();
    const action = this.#actions[slot];
    this.#actions[slot] = undefined;
    this.#freeSlots.push(slot);
    action();
  }

  #move(from, to) {
    this.#times[to] = this.#times[from];
    this.#slots[to] = this.#slots[from];
  }
}
