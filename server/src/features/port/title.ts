/** `[v2.12.0]`, `【2.12】`, `[master]`, `[v2.7.1-26.1.0]`. */
const releaseTag = /(?<=[[【] ?)(?:master|v?2(?:\.\d+){1,2}(?:-\d+\.[\w.]+)?)(?= ?[\]】])/gi;

/** A commit's message with the release that its title is tagged with changed to another branch. */
export function retitled(message: string, source: string | undefined, target: string): string {
  return message.replace(/^.*/, (title) => {
    const tagged = title.replace(releaseTag, () => target);
    // In round brackets, a version is the branch only if it is our own: `fix(v2.11.0): ...`.
    return source === undefined
      ? tagged
      : tagged.replace(/(?<=[[(（])[^()（）[\]]+(?=[\])）])/g, (name) => (name === source ? target : name));
  });
}
