// Preloaded into OpenClaw: notes the host of each connection, and stops any that is not loopback.
const { appendFileSync } = require("node:fs");
const { Socket } = require("node:net");

const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const { port, host } = typeof first === "object" ? first : { port: Number(first), host: second };
  if (port) {
    const name = typeof host === "string" ? host : "localhost";
    appendFileSync(process.env.CONNECTIONS_FILE, `${name}:${port}\n`);
    if (name !== "127.0.0.1") throw new Error(`${name} is not loopback`);
  }
  return connect.apply(this, given);
};
