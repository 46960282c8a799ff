// Talks to the server. The shape of a job's reply is described in jobs.py.

// The token lives only in this page's memory, so no other tab can ask for this tab's photo.
const headers = { "X-Tab": crypto.randomUUID() };
addEventListener("pagehide", () => fetch("api/tab", { method: "DELETE", headers, keepalive: true }).catch(() => {}));

const NEWLINE = 10;
const BUSY = 429;
const REJECTED = "The studio did not take the request: reload the page.";
const UNREACHABLE = "The studio is not answering. Check that it is still running in the terminal.";

/** An error whose message is meant for the user. */
export class Refusal extends Error {}

/** Run a job, and resolve to its result with its file as the Blob `file`. Aborting `signal` cancels it. */
export async function runJob(path, body, signal, onProgress) {
  const unreachable = () => {
    throw signal.aborted ? signal.reason : new Refusal(UNREACHABLE);
  };
  const response = await fetch(path, { method: "POST", headers, body, signal }).catch(unreachable);
  if (!response.ok) throw new Refusal(response.status === BUSY ? await response.text() : REJECTED);
  const reader = response.body.getReader();
  const read = async () => (await reader.read().catch(unreachable)).value;

  let unread = new Uint8Array();
  for (;;) {
    const end = unread.indexOf(NEWLINE);
    if (end < 0) {
      const more = (await read()) ?? unreachable();
      unread = new Uint8Array(await new Blob([unread, more]).arrayBuffer());
      continue;
    }
    signal.throwIfAborted();
    const message = JSON.parse(new TextDecoder().decode(unread.subarray(0, end)));
    unread = unread.subarray(end + 1);
    if (message.error) throw new Refusal(message.error);
    if (message.result) {
      const parts = [unread];
      for (let part; (part = await read()); ) parts.push(part);
      return { ...message.result, file: new Blob(parts) };
    }
    onProgress(message);
  }
}
