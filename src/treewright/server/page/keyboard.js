// Keyboard input. A key is interpreted when its queued task runs, because an earlier key can move the focus:
// in `L`, `obj`, `Enter`, the letters are the text of a cell even if they are typed before it has the focus.

import { getTarget } from "./dom.js";
import { enqueueTask } from "./task_queue.js";

/** @type {Record<string, string>} */
const SHORTCUT_ALIASES = { "Ctrl Y": "Ctrl ⇧Z", "=": "+" };

/** @type {Record<string, string>} */
const ARROW_SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };

/** @type {Record<string, string>} */
const DELETE_COMMAND_BY_KEY = { Backspace: "delete", Delete: "forwardDelete" };

const FIELD_SELECTOR = "input, textarea, select";
const DOWNLOAD_SHORTCUT = "Ctrl S";

/**
 * The events whose tasks have not started.
 * @type {Set<Event>}
 */
const waitingEvents = new Set();

/** @param {(shortcut: string) => (() => unknown) | undefined} findCommand */
export function bindKeyboard(findCommand) {
  /** @type {MouseEvent | undefined} */
  let lastMouseDown;
  /** @param {KeyboardEvent} event */
  const handleKeyDown = (event) => {
    const target = getTarget(event);
    if (event instanceof ReplayedKeyEvent || !event.key || event.isComposing || target.closest("dialog"))
      return;
    const shortcut = formatShortcut(event);
    const runCommand = findCommand(shortcut);
    if (shortcut === DOWNLOAD_SHORTCUT) {
      // Not queued, so that it works while a request hangs.
      event.preventDefault();
      if (!event.repeat) runCommand();
      return;
    }
    const isForTarget = target.closest(FIELD_SELECTOR) || (shortcut === "Enter" && target.closest("button"));
    const shouldEnqueue = waitingEvents.size ? runCommand || isEditingKey(event) : runCommand && !isForTarget;
    if (!shouldEnqueue) return;
    event.preventDefault();
    event.stopPropagation();
    // Only navigation and undo auto-repeat, so that holding D cannot mark unreviewed sentences as done.
    const canRepeat = event.key in ARROW_SYMBOLS || shortcut === "Ctrl Z";
    if (event.repeat && (waitingEvents.size || !canRepeat)) return;
    enqueueEvent(event, () => {
      const field = document.activeElement.closest(FIELD_SELECTOR);
      const isClickedLater = lastMouseDown?.target === field && lastMouseDown.timeStamp > event.timeStamp;
      return field && !isClickedLater ? replayKey(event, field) : runCommand?.();
    });
  };
  document.addEventListener("keydown", handleKeyDown, { capture: true });
  document.addEventListener("mousedown", (event) => (lastMouseDown = event));
  document.addEventListener("paste", (event) => {
    if (!waitingEvents.size || getTarget(event).closest("dialog")) return;
    event.preventDefault();
    const text = event.clipboardData.getData("text");
    enqueueEvent(event, () => document.execCommand("insertText", false, text));
  });
}

class ReplayedKeyEvent extends KeyboardEvent {}

/**
 * @param {Event} event
 * @param {() => unknown} handleEvent
 */
function enqueueEvent(event, handleEvent) {
  waitingEvents.add(event);
  const run = () => waitingEvents.delete(event) && handleEvent();
  enqueueTask(run, { isCancellable: true }).then(() => waitingEvents.delete(event));
}

/**
 * Apply a key to the focused field. Browsers perform no default action for a synthetic event.
 * @param {KeyboardEvent} event
 * @param {Element} field
 */
function replayKey(event, field) {
  const { key, shiftKey } = event;
  if (isCharacterKey(event)) document.execCommand("insertText", false, key);
  else if (key in DELETE_COMMAND_BY_KEY) document.execCommand(DELETE_COMMAND_BY_KEY[key]);
  else if (key === "Tab") {
    const inputs = [...document.querySelectorAll("input")];
    const nextInput = inputs[inputs.findIndex((input) => input === field) + (shiftKey ? -1 : 1)];
    nextInput?.focus();
    nextInput?.select();
  } else {
    for (const type of ["keydown", "keypress"]) {
      field.dispatchEvent(new ReplayedKeyEvent(type, { key, shiftKey, bubbles: true }));
    }
  }
}

/** @param {KeyboardEvent} event */
function isEditingKey(event) {
  return isCharacterKey(event) || event.key in DELETE_COMMAND_BY_KEY || event.key === "Tab";
}

/** @param {KeyboardEvent} event On Windows, AltGr sets both `ctrlKey` and `altKey`. */
function isCharacterKey({ key, ctrlKey, altKey, metaKey }) {
  return [...key].length === 1 && !metaKey && (!ctrlKey || altKey);
}

/**
 * Return the event's shortcut in the notation of the command tables. On a non-Latin layout a letter is taken
 * from the physical key code, so the user can type lemmas and run commands without switching layouts.
 * @param {KeyboardEvent} event
 */
function formatShortcut({ key, code, shiftKey, ctrlKey, altKey, metaKey }) {
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : /^Key([A-Z])$/.exec(code)?.[1];
  const prefix = (ctrlKey || metaKey ? "Ctrl " : "") + (altKey ? "Alt " : "");
  const shortcut = prefix + (letter ? (shiftKey ? "⇧" : "") + letter : (ARROW_SYMBOLS[key] ?? key));
  return SHORTCUT_ALIASES[shortcut] ?? shortcut;
}
