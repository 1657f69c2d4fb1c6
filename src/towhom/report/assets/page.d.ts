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
