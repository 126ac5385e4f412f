/** Gives a function that does the work once the calls to it have stopped for this long. */
export function settled(milliseconds: number, work: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  return (): void => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
