// HTTP client for the workbench routes.

/** @import { Entry, ResponseByRoute } from "./types.js" */

const COLUMNS_DECLARATION = /^# global\.columns = ([^\n]*)\n/;
const STANDARD_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"];
const RECONNECT_INTERVAL_MS = 1000;
const ENCODING_BATCH_SIZE = 200;
const ENCODING_SLICE_LENGTH = 1_000_000;
const NEWLINE_BYTE = 10;
const SERVICE_UNAVAILABLE_STATUS = 503;

let isDisconnected = false;

/** The server is not responding. When it responds again, `window` receives a `reconnect` event. */
export class ConnectionError extends Error {}

/**
 * Send a JSON request and return the decoded response body. Throws an Error with a message for the user,
 * and with the HTTP status as its `cause`.
 * @template {keyof ResponseByRoute} Route
 * @param {string} method
 * @param {Route} route
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<ResponseByRoute[Route]>}
 */
export async function sendRequest(method, route, body, signal) {
  let response, responseBytes;
  try {
    response = await fetch(`workbench/${route}`, {
      method,
      headers: { "Content-Type": "application/json" },
      body: body && encodeBody(body),
      signal,
    });
    responseBytes = new Uint8Array(await response.arrayBuffer());
  } catch {
    signal?.throwIfAborted(); // Otherwise `responseBytes` stays undefined.
  }
  if (responseBytes === undefined || response.status === SERVICE_UNAVAILABLE_STATUS) {
    waitForServer();
    throw new ConnectionError(
      "The server is not responding. Keep this page open, and restart treewright serve.",
    );
  }
  if (response.ok) return decodeBody(responseBytes);
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const message = isJson
    ? (await decodeBody(responseBytes)).detail
    : `The request failed with HTTP status ${response.status}.`;
  throw new Error(message, { cause: response.status });
}

/**
 * Encode a large array as JSON in many short tasks. The result can be a field of a request body.
 * @param {unknown[]} items
 */
export async function encodeArray(items) {
  const parts = [];
  for (let start = 0; start < items.length; start += ENCODING_BATCH_SIZE) {
    if (start) await sleep(0);
    const json = JSON.stringify(items.slice(start, start + ENCODING_BATCH_SIZE));
    parts.push(new Blob([start ? "," : "", json.slice(1, -1)]));
  }
  return new Blob(["[", ...parts, "]"]);
}

/**
 * Like `encodeArray`, for a long string. A surrogate pair that a slice cuts is escaped, and so stays valid.
 * @param {string} text
 */
export async function encodeString(text) {
  const parts = [];
  for (let start = 0; start < text.length; start += ENCODING_SLICE_LENGTH) {
    if (start) await sleep(0);
    parts.push(new Blob([JSON.stringify(text.slice(start, start + ENCODING_SLICE_LENGTH)).slice(1, -1)]));
  }
  return new Blob(['"', ...parts, '"']);
}

/**
 * Decode JSON, with one task for each line. The server writes a line break only around each batch of a long
 * array of entries, which is the entire body or its field `entries`.
 * @param {Uint8Array} bytes
 */
async function decodeBody(bytes) {
  const decoder = new TextDecoder();
  const [firstBreak, lastBreak] = [bytes.indexOf(NEWLINE_BYTE), bytes.lastIndexOf(NEWLINE_BYTE)];
  if (firstBreak === lastBreak) return JSON.parse(decoder.decode(bytes));
  const body = JSON.parse(
    decoder.decode(bytes.subarray(0, firstBreak)) + decoder.decode(bytes.subarray(lastBreak)),
  );
  for (let start = firstBreak, end; start < lastBreak; start = end) {
    await sleep(0);
    end = bytes.indexOf(NEWLINE_BYTE, start + 1);
    const line = decoder.decode(bytes.subarray(start, end)).replace(/^\n,/, "");
    (Array.isArray(body) ? body : body.entries).push(...JSON.parse(`[${line}]`));
  }
  return body;
}

/** @param {object} body A field whose value is a Blob is already JSON. */
function encodeBody(body) {
  if (!Object.values(body).some((value) => value instanceof Blob)) return JSON.stringify(body);
  const fields = Object.entries(body).filter(([, value]) => value !== undefined);
  const parts = fields.flatMap(([name, value], index) => [
    `${index ? "," : "{"}"${name}":`,
    value instanceof Blob ? value : JSON.stringify(value),
  ]);
  return new Blob([...parts, "}"]);
}

async function waitForServer() {
  if (isDisconnected) return;
  isDisconnected = true;
  while (isDisconnected) {
    await sleep(RECONNECT_INTERVAL_MS);
    isDisconnected = await sendRequest("GET", "settings").then(
      () => false,
      () => true,
    );
  }
  window.dispatchEvent(new Event("reconnect"));
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Return the entries as one file. An entry of CoNLL-U Plus declares its own columns, and the file has them all.
 * @param {Entry[]} entries
 */
export function joinConllu(entries) {
  const tables = entries.map(({ conllu }) => {
    const match = COLUMNS_DECLARATION.exec(conllu);
    return { names: match?.[1].split(" ") ?? STANDARD_COLUMNS, text: conllu.slice(match?.[0].length) };
  });
  if (tables.every(({ names }) => names === STANDARD_COLUMNS)) return tables.map(({ text }) => text).join("");
  const allNames = [...new Set(tables.flatMap(({ names }) => names))];
  const blocks = tables.map(({ names, text }) => convertRows(text, names, allNames));
  return `# global.columns = ${allNames.join(" ")}\n${blocks.join("")}`;
}

/**
 * Convert the rows of one sentence from the columns `names` to the columns `newNames`.
 * @param {string} text
 * @param {string[]} names
 * @param {string[]} newNames
 */
function convertRows(text, names, newNames) {
  let wordCount = 0;
  const lines = text.split("\n").map((line) => {
    const cells = line.split("\t");
    const isComment = line.startsWith("#") && (names[0] === "ID" || cells[0].includes(" "));
    if (!line || isComment || cells.length !== names.length) return line;
    wordCount++;
    return newNames.map((name) => cells[names.indexOf(name)] ?? (name === "ID" ? wordCount : "_")).join("\t");
  });
  return lines.join("\n");
}
