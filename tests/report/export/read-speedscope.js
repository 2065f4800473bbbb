// Checks a file against speedscope's own schema, and prints its samples.
const assert = require("assert");
const Ajv = require("ajv");
const schema = require("speedscope/dist/release/file-format-schema.json");

const file = JSON.parse(require("fs").readFileSync(process.argv[2], "utf8"));
const ajv = new Ajv();
assert(ajv.validate(schema, file), ajv.errorsText());
assert(file.activeProfileIndex < file.profiles.length);

for (const { name, unit, startValue, endValue, samples, weights } of file.profiles) {
  assert.equal(samples.length, weights.length);
  assert.equal(weights.reduce((sum, weight) => sum + weight), endValue - startValue);
  console.log(`${name}, ${endValue} ${unit}`);
  samples.forEach((stack, i) => {
    console.log(" ", ...stack.map((frame) => file.shared.frames[frame].name), String(weights[i]));
  });
}
