import { existsSync, readFileSync } from "node:fs";
import { globbySync } from "globby";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import manifest from "../../package.json";
import english from "../../package.nls.json";
import chinese from "../../package.nls.zh-cn.json";
import { configSchema } from "../../server/src/workspace/config/schema";
import snippets from "../../snippets/python.json";
import chineseSnippets from "../../snippets/python.zh-cn.json";

const hasChinese = (text: string) => /\p{Script=Han}/u.test(text);
const sourcesIn = (glob: string) => globbySync(glob).map((file) => readFileSync(file, "utf8"));
const camelCase = (key: string) => key.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

/** What a JSON schema lets through, with the editor's spelling of keys. */
function shapeOf({ type, enum: values, items, properties, additionalProperties, propertyNames }) {
  return {
    type,
    values,
    names: propertyNames?.enum,
    items: items && shapeOf(items),
    rest: additionalProperties ? shapeOf(additionalProperties) : undefined,
    keys:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([key, each]) => [camelCase(key), shapeOf(each)])),
  };
}

test("the settings are the configuration's keys, and the editor's own two", () => {
  const settings = Object.entries(manifest.contributes.configuration.properties)
    .map(([key, schema]) => [key.replace("npukit.", ""), schema])
    .filter(([key]) => key !== "inlayHints" && key !== "trace.server");
  const declared = shapeOf({ type: "object", properties: Object.fromEntries(settings) });
  expect(declared, "after a change to the rules, run `npm run generate`").toEqual(
    shapeOf(z.toJSONSchema(configSchema)),
  );
});

test("every command is registered by the client and described in the docs", () => {
  const client = sourcesIn("client/src/**/*.ts").join("\n");
  const docs = readFileSync("docs/editor.md", "utf8");
  for (const { command } of manifest.contributes.commands) {
    expect(new RegExp(`[cC]ommand\\("${command.replace("npukit.", "")}"`).test(client), command).toBe(true);
    expect(docs).toContain(`\`${command}\``);
  }
});

describe("Chinese", () => {
  test("every text of the manifest has a translation, and none is left over", () => {
    const used = [...JSON.stringify(manifest).matchAll(/"%([\w.]+)%"/g)].map(([, key]) => key).sort();
    expect(Object.keys(english).sort()).toEqual(used);
    expect(Object.keys(chinese).sort()).toEqual(used);
    for (const [key, text] of Object.entries(chinese)) {
      const isPage = /\.(page|file)$/.test(key);
      expect(hasChinese(isPage ? readFileSync(text, "utf8") : text), key).toBe(true);
      if (isPage) expect(existsSync(english[key]), key).toBe(true);
    }
  });

  test("no text of the manifest is written in place", () => {
    const texts = JSON.stringify([manifest.contributes, manifest.capabilities]).matchAll(
      /"(?:title|name|contents|\w*[dD]escription)":"([^"]*)"/g,
    );
    expect([...texts].map(([, text]) => text).filter((text) => !text.startsWith("%"))).toEqual(["npukit", "npukit"]);
  });

  test("every message of the client and the server has one", () => {
    const literal = /"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`/.source;
    const call = new RegExp(`\\bsay\\(\\s*(${literal}),\\s*(${literal})`, "g");
    const pairs = sourcesIn("{client/src,server/src/lsp}/**/*.ts").flatMap((source) => [...source.matchAll(call)]);
    const hasWords = (text: string) => /[a-z]{2}/i.test(text.replace(/\$\{.*?\}|npukit/g, ""));
    expect(pairs).not.toEqual([]);
    expect(pairs.filter(([, en, zh]) => hasWords(en) && !hasChinese(zh)).map(([, en]) => en)).toEqual([]);
  });

  test("every snippet is the same in both languages, but for its name and description", () => {
    const described = (all: object) =>
      Object.entries(all).map(([name, { description, ...rest }]) => ({
        ...rest,
        isChinese: [name, description].map(hasChinese),
      }));
    expect(described(snippets).flatMap(({ isChinese }) => isChinese)).not.toContain(true);
    expect(described(chineseSnippets)).toEqual(
      described(snippets).map((each) => ({ ...each, isChinese: [true, true] })),
    );
  });
});
