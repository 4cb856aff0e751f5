// Settings for scripts/lint.
"use strict";

const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { files: ["scripts/**", "tests/**"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: ["pool/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
];
