// Usage: luaTypes.mjs [--check]. Writes the Neovim plugin's protocol types from src/protocol.ts, or checks them.

import fs from "node:fs";
import path from "node:path";
import ts from "typescript";

const SOURCE = path.join(import.meta.dirname, "../src/protocol.ts");
const TARGET = path.join(import.meta.dirname, "../../neovim/lua/thresh/protocol.lua");
const COMMAND = "node editors/vscode/scripts/luaTypes.mjs";
const KEYWORDS = { string: "string", number: "number", boolean: "boolean", unknown: "any" };

const file = ts.createSourceFile(SOURCE, fs.readFileSync(SOURCE, "utf8"), ts.ScriptTarget.Latest, true);
const header = `---@meta\n-- Generated from the server's types by \`${COMMAND}\`.`;
const text = `${[header, ...file.statements.map(declaration)].join("\n\n")}\n`;

if (!process.argv.includes("--check")) {
  fs.writeFileSync(TARGET, text);
} else if (fs.readFileSync(TARGET, "utf8").replaceAll("\r\n", "\n") !== text) {
  console.error(`${TARGET} is out of date. Run: ${COMMAND}`);
  process.exitCode = 1;
}

function declaration(alias) {
  const name = `thresh.${alias.name.text}`;
  const fields = fieldsOf(alias.type);
  const lines =
    fields.length > 0 ? [`@class ${name}`, ...fieldLines(fields)] : [`@alias ${name} ${luaType(alias.type)}`];
  return [commentOn(alias), ...lines]
    .filter(Boolean)
    .map((line) => `---${line}`)
    .join("\n");
}

/** LuaCATS cannot tell the variants of a union apart by a field, so a union of objects is one class with all fields. */
function fieldsOf(type) {
  if (ts.isTypeLiteralNode(type)) return [...type.members];
  if (ts.isParenthesizedTypeNode(type)) return fieldsOf(type.type);
  return ts.isUnionTypeNode(type) || ts.isIntersectionTypeNode(type) ? type.types.flatMap(fieldsOf) : [];
}

function fieldLines(fields) {
  return [...new Set(fields.map(({ name }) => name.text))].map((name) => {
    const variants = fields.filter((field) => field.name.text === name);
    const optional = variants.some(({ questionToken }) => questionToken) ? "?" : "";
    const types = new Set(variants.map(({ type }) => luaType(type)));
    return `@field ${name}${optional} ${[...types].join("|")} ${commentOn(variants[0])}`.trimEnd();
  });
}

function luaType(type) {
  if (ts.isLiteralTypeNode(type)) return type.getText();
  if (ts.isUnionTypeNode(type)) return type.types.map(luaType).join("|");
  if (ts.isMappedTypeNode(type)) return `table<string, ${luaType(type.type)}>`;
  if (ts.isTypeReferenceNode(type)) {
    const [name, parameters] = [type.typeName.text, type.typeArguments?.map(luaType)];
    if (name === "Array") return `${parameters[0]}[]`;
    return name === "Record" ? `table<${parameters.join(", ")}>` : `thresh.${name}`;
  }
  if (type.getText() in KEYWORDS) return KEYWORDS[type.getText()];
  throw new Error(`There is no Lua type for ${type.getText()}.`);
}

function commentOn(node) {
  const comments = ts.getJSDocCommentsAndTags(node).map(({ comment }) => ts.getTextOfJSDocComment(comment));
  return comments.join(" ").replaceAll("\n", " ");
}
