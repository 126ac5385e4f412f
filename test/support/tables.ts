const hardware = ["Atlas A2 训练系列产品", "Atlas A3 训练系列产品", "Ascend 950DT"];

interface Section {
  marks?: string[];
  linkText?: string;
  linked?: string;
  npuName?: string;
  note?: string;
}

/** One entry of a support table, in the current layout. */
export function section(heading: string, options: Section = {}) {
  const name = heading.replace("### ", "");
  const { marks = ["✔", "✔", "✔"], linkText = name, linked = name, npuName, note } = options;
  return [
    heading,
    '<div style="margin-left: 2em">',
    `**原生文档**：[${linkText}](https://pytorch.org/docs/2.12/generated/${linked}.html)`,
    npuName && `**NPU 形式名称**：${npuName}`,
    "**支持情况**：",
    [
      "| 硬件 | 是否支持 |",
      "| ---- | :----: |",
      ...marks.map((mark, row) => `| <term>${hardware[row]}</term> | ${mark} |`),
    ].join("\n"),
    note && `**限制与说明**：${note}`,
    "</div>\n\n",
  ]
    .filter(Boolean)
    .join("\n\n");
}
