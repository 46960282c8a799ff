// The page's work: one change of the head at a time, and downloads in the order asked for.

import { Refusal, runJob } from "./api.js";

export class Jobs {
  #running = new Set();
  #change = { control: null, outcome: Promise.resolve("done") };
  #queue = Promise.resolve();

  /** `listeners` are onProgress({stage, done, total}), onBusy(busy) and onError(message). */
  constructor(listeners) {
    Object.assign(this, listeners);
  }

  /** Run a task in place of the last change. It resolves to "done", "failed" or "cancelled". */
  change(label, task) {
    this.#change.control?.abort();
    const control = new AbortController();
    this.#change = { control, outcome: this.#run(label, task, control) };
    return this.#change.outcome;
  }

  /** Run a task after the earlier ones, on what `snapshot` gives once the change in hand has been made. */
  enqueue(label, snapshot, task) {
    const [earlier, changing] = [this.#queue, this.#running.has(this.#change.control)];
    const outcome = this.#run(label, async (call) => {
      if (changing && !(await this.#changed())) return;
      const taken = snapshot();
      await earlier;
      await task(call, taken);
    });
    this.#queue = Promise.all([earlier, outcome]);
  }

  cancel() {
    for (const control of this.#running) control.abort();
  }

  /** Whether the last change was made, once there is none left to wait for. */
  async #changed() {
    const awaited = this.#change;
    const outcome = await awaited.outcome;
    return awaited === this.#change ? outcome === "done" : this.#changed();
  }

  async #run(label, task, control = new AbortController()) {
    this.#running.add(control);
    this.onProgress({ stage: label });
    this.onError("");
    this.onBusy(true);
    try {
      await task((path, body) => runJob(path, body, control.signal, this.onProgress), control.signal);
      return "done";
    } catch (error) {
      if (control.signal.aborted) return "cancelled";
      if (!(error instanceof Refusal)) console.error(error);
      this.onError(error instanceof Refusal ? error.message : "Something went wrong on the page: reload it.");
      return "failed";
    } finally {
      this.#running.delete(control);
      this.onBusy(this.#running.size > 0);
    }
  }
}
