// Types shared by the page's scripts. Only the static check reads this file; the browser never loads it.

/** A stored sentence, from `serialize_entry`. These keys are saved in IndexedDB and must not change. */
export interface Entry {
  conllu: string;
  id: string | null;
  text: string;
  status: "draft" | "done" | null;
  isAnnotated: boolean;
  isFinished: boolean;
  hasGraph: boolean;
  labels: string[];
}

/** An immutable snapshot of the treebank. These keys are saved in IndexedDB and must not change. */
export interface Version {
  name: string;
  entries: Entry[];
  /** Whether the opened file had CRLF line endings, which a download then has too. */
  hasCrlf?: boolean;
}

/** The response of `summarize_uncertainty`. */
export interface Uncertainty {
  /** An `ErrorProfile`, which the page returns to the server for ranking. */
  profile: [forms: string, errorProbabilities: number[]];
  uncertainCount: number;
}

export type ColumnName = "head" | "deprel" | "upos" | "lemma" | "xpos" | "feats" | "deps" | "misc" | "form";

/** The id of a word, or that of an empty node, such as "4.1". */
export type NodeId = number | string;

export interface WordView extends Record<ColumnName, string | number | null> {
  form: string;
  pinned: ColumnName[];
  confidence: number | null;
  isDoubtful: boolean;
}

/** A word or an empty node. An empty node has no `confidence` and no `isDoubtful`. */
export interface TableRow extends WordView {
  id: NodeId;
}

/** The response of `serialize_view`. */
export interface SentenceView {
  svg: string;
  words: WordView[];
  emptyNodes: TableRow[];
  comments: string[];
  lang: string | null;
  uncertainty: Uncertainty;
  structureError: string | null;
}

export interface Settings {
  model: string;
  languages: string[];
  lang: string | null;
  file: string | null;
  upos: string[];
  deprels: string[];
}

/** A position in the treebank. `sentenceIndex` is 0-based and `wordId` is 1-based. */
export interface Cursor {
  sentenceIndex: number;
  wordId: number;
}

/** The matches in one sentence, from `find_matches`. The fragments of the text alternate with matches. */
export interface SentenceMatches {
  count: number;
  nodeIds: string[];
  fragments: string[];
}

/** A finding of `check`. `index` is the index of its sentence in the request. */
export interface Finding {
  index: number;
  word: number;
  form: string;
  category: string;
  reason: string;
  suggestion: Record<string, string | number>;
  score: number;
}

/** A row of a filtered sentence list. `key` identifies it, and by default it looks like its sentence's row. */
export interface ListRow extends Cursor {
  key: unknown;
  render(): { content?: (Node | string)[]; badge?: Node };
}

/** A source of rows that replace those of the sentence list. */
export interface ListFilter {
  listRows(entries: Entry[]): { rows: ListRow[]; summary: string; warning: string | null };
  onRemove?(): void;
}

/** The response body of each route under `/workbench/`. */
export interface ResponseByRoute {
  settings: Settings;
  import: Entry[];
  "initial-status": Entry[];
  complete: Entry[];
  "add-graphs": Entry[];
  "remove-graphs": Entry[];
  uncertainties: Uncertainty[];
  select: number[];
  find: { matches: (SentenceMatches | null)[]; warnings: string[] };
  check: { findings: Finding[]; warning: string | null };
  figure: string;
  view: SentenceView;
  edit: {
    entries: Entry[];
    views: SentenceView[];
    notes: string[];
    unknownLabels: Record<string, string | null>;
  };
  sentence: Entry[];
  /** The response to PATCH has no `entries`. */
  file: { revision: string; entries?: Entry[] };
}

/** Persistent storage for the treebank. */
export interface Store {
  /** The file name, if the store is a file. */
  name?: string;
  savedLabel: string;
  loadVersion(): Promise<Version>;
  saveVersion(version: Version): Promise<void>;
}

/** The elements of index.html whose type is more specific than HTMLElement. */
export interface ElementById {
  "import-form": HTMLFormElement;
  "add-dialog": HTMLDialogElement;
  "question-dialog": HTMLDialogElement;
  "arc-dialog": HTMLDialogElement;
  "arc-head": HTMLSelectElement;
  "arc-label": HTMLInputElement;
  "comments-dialog": HTMLDialogElement;
  "comments-text": HTMLTextAreaElement;
  "help-dialog": HTMLDialogElement;
  "split-dialog": HTMLDialogElement;
  "file-input": HTMLInputElement;
  "search-input": HTMLInputElement;
  lang: HTMLSelectElement;
  lines: HTMLInputElement;
  "word-parts": HTMLInputElement;
  "pasted-text": HTMLTextAreaElement;
  words: HTMLTableSectionElement;
}
