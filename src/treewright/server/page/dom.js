// DOM helpers. Strings are always inserted as text nodes, never as markup.

/** @import { ElementById } from "./types.js" */

const NOTICE_TIMEOUT_MS = 6000;
const OBJECT_URL_LIFETIME_MS = 60_000;

/** @type {number | undefined} */
let noticeTimer;

/**
 * @template {string} Id
 * @param {Id} id
 */
export function getElement(id) {
  return /** @type {Id extends keyof ElementById ? ElementById[Id] : HTMLElement} */ (
    document.getElementById(id)
  );
}

/** @param {Event} event */
export function getTarget(event) {
  return /** @type {HTMLElement} */ (event.target);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tagName
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function createElement(tagName, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tagName), properties);
  element.append(...children);
  return element;
}

/**
 * Return the id of a word as a number, and the id of an empty node as a string, because 4.10 is not 4.1.
 * @param {string} text
 */
export function parseNodeId(text) {
  return text.includes(".") ? text : Number(text);
}

/**
 * Format a count with its noun, such as "1 word" or "2,000 words".
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}

/**
 * @param {string} text
 * @param {string} fileName
 */
export function downloadText(text, fileName) {
  const blob = new Blob([text], { type: "application/octet-stream" });
  const link = createElement("a", { href: URL.createObjectURL(blob), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_LIFETIME_MS);
}

/**
 * Show a notice. An error stays visible until the next action; other notices time out.
 * @param {string} message
 */
export function showNotice(message, { isError = false } = {}) {
  const notice = getElement("notice");
  hideNotice();
  notice.textContent = message;
  notice.className = isError ? "error" : "";
  notice.onclick = hideNotice;
  notice.showPopover();
  if (!isError) noticeTimer = setTimeout(hideNotice, NOTICE_TIMEOUT_MS);
}

/** @param {Error} error */
export function showError(error) {
  showNotice(error.message, { isError: true });
}

export function hideNotice() {
  clearTimeout(noticeTimer);
  getElement("notice").togglePopover(false);
}
