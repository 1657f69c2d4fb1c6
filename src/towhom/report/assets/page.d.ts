// The elements of page.html that are more than an HTMLElement, by their ids.

type Controls = Record<"search" | "person" | "since" | "until" | "find", HTMLInputElement> &
  Record<"channel" | "kind", HTMLSelectElement> &
  Record<"clear" | "previous" | "next" | "undo" | "download", HTMLButtonElement> & {
    filters: HTMLFormElement;
    help: HTMLDialogElement;
  };

export type ById = <Id extends string>(
  id: Id,
) => Id extends keyof Controls ? Controls[Id] : HTMLElement;

export interface View {
  /** A tab's name. */
  name: string;
  /** A message whose whole thread the chat shows. */
  thread?: number;
  /** The name of a figure's listing, to which the chat is narrowed. */
  list?: string[];
  /** The message to correct. */
  subject?: number;
}

/** Where the reader is within a view. */
export interface Place {
  selected: number;
  /** The first message on the screen, and how far below its top. */
  top?: [message: number, offset?: number];
  /** Of the overview: its scroll, its focused button, and the cards that were made longer. */
  scrolled: number;
  focused: number;
  lengths: Record<string, number>;
}
