// A thread that passes messages to and from command-process.js, while the tests' thread is blocked on the reply.
import { fork } from "node:child_process";
import { workerData } from "node:worker_threads";

const { port, hasReplied } = workerData;

function reply(results) {
  port.postMessage(results);
  Atomics.store(hasReplied, 0, 1);
  Atomics.notify(hasReplied, 0);
}

const child = fork(new URL("command-process.js", import.meta.url), { stdio: ["ignore", "pipe", "pipe", "ipc"] });
child.stdout.resume();
child.stderr.pipe(process.stderr);
child.on("message", reply).on("exit", () => reply(null));
port.on("message", (request) => child.send(request)).on("close", () => child.kill());
