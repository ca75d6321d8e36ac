// Makes the worker thread print at once. Node.js would pass the text to the main thread bit by bit,
// and some of it would come out after the reply, beside the wrong move.

import { writeSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const neverSet = new Int32Array(new SharedArrayBuffer(4));

function writeAll(file: number, bytes: Buffer): void {
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(file, bytes, written);
    } catch (error) {
      // If nobody reads any more, the game still goes on.
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return;
      Atomics.wait(neverSet, 0, 0, 1); // The pipe is full, so sleep for a millisecond.
    }
  }
}

function printAtOnce(stream: NodeJS.WriteStream, file: number): void {
  stream._writev = (chunks, done) => {
    for (const { chunk, encoding } of chunks) writeAll(file, Buffer.from(chunk, encoding));
    done();
  };
}

if (!isMainThread) {
  printAtOnce(process.stdout, 1);
  printAtOnce(process.stderr, 2);
}
