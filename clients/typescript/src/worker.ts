// Runs `choose` on a thread of its own. On the main thread a long thought would leave the server's
// heartbeats unanswered, and the server would drop the connection.

import { parentPort } from "node:worker_threads";

import { choose } from "./bot.js";
import type { Action } from "./generated/hanamikoji/v1/Action.js";
import type { Decision } from "./generated/hanamikoji/v1/Decision.js";

const main = parentPort!;
main.on("message", (decision: Decision) => main.postMessage(choose(decision) satisfies Action));
main.postMessage("ready");
