// The settings file with new entries. It mirrors with_entries in core/settings_text.py.

function tomlValue(value) {
  if (Array.isArray(value)) return `[${value.map(tomlValue).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const pairs = Object.entries(value).map(([key, item]) => `${key} = ${tomlValue(item)}`);
  return `{ ${pairs.join(", ")} }`;
}

/** `changes` lists [table, key, value], where null removes the entry. */
export function withEntries(lines, changes) {
  const changed = new Set(changes.map(([table, key]) => JSON.stringify([table, key])));
  const texts = [];
  for (const line of lines) {
    if (!changed.has(JSON.stringify([line.table, line.key]))) texts.push(line.text);
    if (line.table === null || line.key !== null) continue;
    for (const [table, key, value] of changes) {
      if (table === line.table && value !== null) texts.push(`${tomlValue(key)} = ${tomlValue(value)}`);
    }
  }
  return `${texts.join("\n")}\n`;
}
