// Modal dialogs.

import { createElement, getElement } from "./dom.js";
import { cancelWaitingInput } from "./task_queue.js";

/**
 * Show a modal dialog. Resolves to the value of the button that closed it, or to "" if it was cancelled.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
export function showDialog(dialog) {
  cancelWaitingInput();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

/**
 * Show a form until `submit` succeeds or the user cancels. An error is shown in the form, which keeps its input.
 * @param {HTMLDialogElement} dialog
 * @param {(buttonValue: string) => Promise<void>} submit
 */
export async function repeatDialog(dialog, submit) {
  const errorElement = dialog.querySelector("[role=alert]");
  errorElement.textContent = "";
  for (let buttonValue; (buttonValue = await showDialog(dialog));) {
    try {
      return await submit(buttonValue);
    } catch (error) {
      errorElement.textContent = error.message;
    }
  }
}

/**
 * Ask a question from a task. Resolves to the key of the selected option, or to "" if the user cancels.
 * @param {string} question
 * @param {string} details
 * @param {Record<string, [label: string, description: string]>} options
 */
export function askQuestion(question, details, options) {
  getElement("question").textContent = question;
  getElement("question-details").textContent = details;
  getElement("question-options").replaceChildren(
    ...Object.entries(options).map(([value, [label, description]]) =>
      createElement("button", { value, className: "option" }, createElement("b", {}, label), description),
    ),
  );
  return showDialog(getElement("question-dialog"));
}
