// Connects the bot in bot.ts to an arena, and keeps it connected.

import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { checkServerIdentity } from "node:tls";
import { fileURLToPath } from "node:url";

import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

import { choose } from "./bot.js";
import type { BotEventInit } from "./generated/hanamikoji/v1/BotEvent.js";
import type { Decision } from "./generated/hanamikoji/v1/Decision.js";
import type { GameOver } from "./generated/hanamikoji/v1/GameOver.js";
import type { HelloInit } from "./generated/hanamikoji/v1/Hello.js";
import type { PlayResponse } from "./generated/hanamikoji/v1/PlayResponse.js";
import type { ProtoGrpcType } from "./generated/play.js";

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 5_000;

/** play.proto says why connecting again cannot help after these. */
const FATAL = [
  grpc.status.ABORTED,
  grpc.status.UNAUTHENTICATED,
  grpc.status.PERMISSION_DENIED,
  grpc.status.NOT_FOUND,
  grpc.status.FAILED_PRECONDITION,
  grpc.status.INVALID_ARGUMENT,
];

interface Server {
  address: string;
  credentials: grpc.ChannelCredentials;
  options: grpc.ChannelOptions;
}

interface Settings {
  servers: Server[];
  token: string;
  tournament: string;
  hello: HelloInit;
}

// These options must match those of the "generate" script, or the types would not fit.
const schema = loadSync("hanamikoji/v1/play.proto", {
  includeDirs: [fileURLToPath(new URL("../proto", import.meta.url))],
  enums: String,
  defaults: true,
  oneofs: true,
});
const packages = grpc.loadPackageDefinition(schema) as unknown as ProtoGrpcType;
const { PlayService } = packages.hanamikoji.v1;

await stayConnected(readSettings());
console.error("The tournament is over.");

/** Tries each server in turn, until the tournament is over or the bot is refused. */
async function stayConnected(settings: Settings): Promise<void> {
  let waitMs = FIRST_WAIT_MS;
  for (let attempt = 0; ; attempt++) {
    const server = settings.servers[attempt % settings.servers.length];
    const failure = await play(server, settings, () => (waitMs = FIRST_WAIT_MS));
    if (!failure) return;
    if (FATAL.includes(failure.code)) quit(1, failure.details);
    if (failure.code === grpc.status.RESOURCE_EXHAUSTED) waitMs = LONGEST_WAIT_MS;
    console.error(`${server.address}: ${failure.details || "the stream ended"} (trying again)`);
    // The jitter keeps a restarted server's bots from all coming back at once.
    await sleep(waitMs * (0.5 + Math.random() / 2));
    waitMs = Math.min(2 * waitMs, LONGEST_WAIT_MS);
  }
}

/** Plays over one stream. Gives the status that ended it, or nothing if the tournament ended. */
async function play(
  server: Server,
  settings: Settings,
  onWelcome: () => void,
): Promise<grpc.StatusObject | undefined> {
  const client = new PlayService(server.address, server.credentials, server.options);
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${settings.token}`);
  const stream = client.play(metadata);
  const ended = new Promise<grpc.StatusObject>((resolve) => stream.on("status", resolve));
  let streamError: Error | undefined;
  stream.on("error", (error) => (streamError = error));

  // Waiting lets one reply leave before the next decision takes up the thread.
  const send = (event: BotEventInit) =>
    new Promise<void>((resolve) => {
      const done = () => {
        stream.off("status", done);
        resolve();
      };
      stream.on("status", done).write({ events: [event] }, done);
    });

  // Each game's latest decision, since a rejection does not repeat it.
  const decisions = new Map<string, Decision>();
  try {
    await send({ hello: settings.hello });
    for await (const frame of stream as AsyncIterable<PlayResponse>) {
      for (const event of frame.events) {
        const { welcome, decision, replyRejected, gameOver, gameAborted, tournamentOver } = event;
        if (welcome) {
          if (welcome.endedTournaments.length > 0) return;
          console.error(`Connected as ${welcome.name}.`);
          onWelcome();
        } else if (decision) {
          decisions.set(decision.gameId, decision);
          await send(answer(decision));
        } else if (replyRejected && replyRejected.attemptsLeft > 0) {
          console.error(`Game ${replyRejected.gameId}: ${replyRejected.message}`);
          const open = decisions.get(replyRejected.gameId);
          if (open) await send(answer(open));
        } else if (gameOver) {
          decisions.delete(gameOver.gameId);
          report(gameOver);
        } else if (gameAborted) {
          decisions.delete(gameAborted.gameId);
        } else if (tournamentOver?.tournament.toLowerCase() === settings.tournament.toLowerCase()) {
          return;
        }
      }
    }
    return await ended;
  } catch (error) {
    if (error !== streamError) throw error; // It came from the bot, not from the stream.
    return await ended;
  } finally {
    stream.cancel();
    client.close();
  }
}

function answer(decision: Decision): BotEventInit {
  const { gameId, decisionId } = decision;
  return { reply: { gameId, decisionId, action: choose(decision) } };
}

function report({ gameId, winner, termination }: GameOver): void {
  const result = winner === "SIDE_ME" ? "won" : winner === "SIDE_OPPONENT" ? "lost" : "drawn";
  console.log(`Game ${gameId}: ${result} (${termination})`);
}

function readSettings(): Settings {
  const token = env("HANAMIKOJI_TOKEN");
  if (!/^[!-~]+$/.test(token)) {
    quit(2, "Set HANAMIKOJI_TOKEN to the token that 'hanamikoji register NAME' prints.");
  }
  const games = Number(env("HANAMIKOJI_CONCURRENCY") || 1);
  if (!Number.isInteger(games) || games < 1 || games > 1024) {
    quit(2, "Set HANAMIKOJI_CONCURRENCY to a number from 1 to 1024.");
  }
  const tournament = env("HANAMIKOJI_TOURNAMENT");
  const hello = {
    version: env("HANAMIKOJI_BOT_VERSION"),
    maxConcurrentGames: games,
    tournaments: tournament ? [tournament] : [],
    ladder: !tournament,
  };
  const authority = readAuthority(env("HANAMIKOJI_TLS_CA"));
  const addresses = (env("HANAMIKOJI_SERVER") || "127.0.0.1:50051").split(",");
  const servers = addresses.map((address) => parseServer(address.trim(), authority));
  return { servers, token, tournament, hello };
}

function readAuthority(path: string): Buffer | undefined {
  if (!path) return undefined;
  try {
    const pem = readFileSync(path);
    new X509Certificate(pem); // Throws if there is none.
    return pem;
  } catch {
    quit(2, `Set HANAMIKOJI_TLS_CA to a PEM file: cannot read a certificate from ${path}.`);
  }
}

function parseServer(text: string, authority: Buffer | undefined): Server {
  const [, secure, host, port] =
    /^(tls:\/\/)?([\w.-]+|\[[\da-f:.]+\]):(\d+)$/i.exec(text) ?? [];
  if (!host || Number(port) > 65_535) {
    quit(2, `Set HANAMIKOJI_SERVER to HOST:PORT or tls://HOST:PORT, not '${text}'.`);
  }
  const address = `${host}:${port}`;
  const options: grpc.ChannelOptions = {
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    // A proxy in the environment would capture loopback traffic too.
    "grpc.enable_http_proxy": /^(localhost$|127\.|\[::1\])/.test(host) ? 0 : 1,
    // Otherwise each attempt would inherit the backoff of the one before.
    "grpc.use_local_subchannel_pool": 1,
  };
  if (!secure && !authority) {
    return { address, options, credentials: grpc.credentials.createInsecure() };
  }
  // Node.js refuses to announce an IP address as the server's name, which grpc-js would do.
  // The certificate is checked against the real host all the same.
  const name = host.replace(/[[\]]/g, "");
  if (isIP(name)) options["grpc.ssl_target_name_override"] = "arena.invalid";
  const credentials = grpc.credentials.createSsl(authority, null, null, {
    checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
  });
  return { address, options, credentials };
}

function env(name: string): string {
  return process.env[name]?.trim() ?? "";
}

function quit(exitCode: number, message: string): never {
  console.error(message);
  process.exit(exitCode);
}
