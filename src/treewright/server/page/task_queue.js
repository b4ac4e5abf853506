// The queue that runs all input and all treebank changes, one task at a time and in order.

import { formatCount, showError, showNotice } from "./dom.js";

/** @typedef {{ run: () => unknown, isCancellable: boolean, resolve: () => void }} Task */

/** @type {Task[]} */
const waitingTasks = [];
let isRunning = false;

new MutationObserver(renderBusyState).observe(document.body, { subtree: true, attributeFilter: ["open"] });

/**
 * Run `run` after all earlier tasks. The promise resolves when it has finished, failed or been cancelled, so
 * a task that awaits the promise of another task deadlocks.
 * @param {() => unknown} run
 * @returns {Promise<void>}
 */
export function enqueueTask(run, { isCancellable = false } = {}) {
  return new Promise((resolve) => {
    waitingTasks.push({ run, isCancellable, resolve });
    if (!isRunning) runTasks();
  });
}

/**
 * Remove the waiting cancellable tasks. They are input that the user gave before an error or a dialog
 * appeared, and so they assume a state that the page is not in.
 * @returns {number} The number of removed tasks.
 */
export function cancelWaitingInput() {
  const cancelledTasks = waitingTasks.filter((task) => task.isCancellable);
  waitingTasks.push(...waitingTasks.splice(0).filter((task) => !task.isCancellable));
  for (const task of cancelledTasks) task.resolve();
  return cancelledTasks.length;
}

async function runTasks() {
  isRunning = true;
  renderBusyState();
  while (waitingTasks.length) {
    const task = waitingTasks.shift();
    const laterTasks = new Set(waitingTasks);
    const completion = (async () => task.run())();
    // If the task has dispatched an event whose listener enqueued a task, that task precedes `laterTasks`.
    waitingTasks.sort((left, right) => Number(laterTasks.has(left)) - Number(laterTasks.has(right)));
    await completion.catch(reportFailure);
    task.resolve();
  }
  isRunning = false;
  renderBusyState();
}

/** A task that shows a dialog waits for the user, so the page is not busy. */
function renderBusyState() {
  document.body.ariaBusy = String(isRunning && !document.querySelector("dialog[open]"));
}

/** @param {Error} error */
function reportFailure(error) {
  const cancelledCount = cancelWaitingInput();
  if (!cancelledCount) return showError(error);
  showNotice(`${error.message} (${formatCount(cancelledCount, "later input")} ignored)`, { isError: true });
}
