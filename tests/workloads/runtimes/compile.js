// usage: compile.js SECONDS FOLDER. Has the TypeScript compiler in FOLDER check its own declarations.
const ts = require(process.argv[3]);

for (const end = Date.now() + 1000 * process.argv[2]; Date.now() < end; ) {
  const program = ts.createProgram([`${process.argv[3]}/lib/typescript.d.ts`], { types: [] });
  ts.getPreEmitDiagnostics(program);
}
