"use strict";
// The page shows only what the server has just confirmed. All of it goes in through textContent, so it stays text.
const byId = (id) => document.getElementById(id);
const SAMPLES = 200, SAMPLE_MS = 100; // twenty seconds
const PATIENCE_MS = 2500, RETRY_MS = 500;
const SWITCHES = ["lanes", "signs", "attention"];
const signed = (value) => (value <= -0.005 ? "-" : "+") + Math.abs(value).toFixed(2);
const CHARTS = {
  steering: { lines: ["steering"], colour: "#5cc8ff", least: 0.25, centred: true, text: signed },
  speed: { lines: ["speed_mph", "target_mph"], colour: "#3ddc97", least: 10, text: (v) => `${v.toFixed(1)} mph` },
  offset: { lines: ["offset_m"], colour: "#ffc857", least: 0.5, centred: true, text: (v) => `${signed(v)} m` },
  reply: { lines: ["reply_ms"], colour: "#c69cff", least: 1, text: (v) => `${v.toFixed(2)} ms` },
};
const samples = [];
const OFFLINE = {
  state: "offline",
  help: "The server is not answering, so the car's state is not known. This page reconnects when it answers again.",
};
const LOCKED_OUT = {
  state: "locked out",
  help: "The server has restarted with a new token. Open the new address that it printed.",
};
let confirmed = OFFLINE, sampledAt = 0, shownPicture = 0, sliding = false;
let commandsSent = 0, commandsPending = 0, lastCommand = Promise.resolve();

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function list(id, texts) {
  if (byId(id).textContent === texts.join("")) return;
  byId(id).replaceChildren(...texts.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
}

function draw(name, { lines, colour, least, centred, text }) {
  const canvas = byId(`${name}-chart`), pen = canvas.getContext("2d");
  const width = canvas.clientWidth, height = canvas.clientHeight;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const largest = Math.max(least, ...samples.flatMap((sample) => lines.map((line) => Math.abs(sample[line] ?? 0))));
  const top = Math.ceil(largest / least) * least, bottom = centred ? -top : 0, margin = 42;
  const y = (value) => 8 + ((top - value) / (top - bottom)) * (height - 16);
  pen.font = "13px system-ui";
  for (const level of [top, (top + bottom) / 2, bottom]) {
    pen.fillStyle = "#2a3544";
    pen.fillRect(margin, y(level), width, 1);
    pen.fillStyle = "#93a2b5";
    pen.fillText(level, 0, y(level) + 4);
  }
  lines.forEach((line, setPoint) => {
    pen.beginPath();
    samples.forEach((sample, index) => {
      const x = width - ((samples.length - 1 - index) * (width - margin)) / SAMPLES;
      if (sample[line] != null) pen[samples[index - 1]?.[line] == null ? "moveTo" : "lineTo"](x, y(sample[line]));
    });
    pen.setLineDash(setPoint ? [4, 4] : []);
    Object.assign(pen, { strokeStyle: setPoint ? "#e8eef6" : colour, lineWidth: setPoint ? 1 : 2, lineJoin: "round" });
    pen.stroke();
  });
  const now = confirmed.live?.[lines[0]];
  write(byId(`${name}-now`), now == null ? "–" : text(now));
}

function press(id, pressed, label) {
  byId(id).setAttribute("aria-pressed", pressed);
  write(byId(id).firstElementChild, label);
}

function showControls(status, isOnline) {
  for (const id of ["speed", "recording", ...SWITCHES]) byId(id).disabled = !isOnline; // Stop may always be tried
  if (!sliding || !isOnline) {
    if (isOnline) byId("speed").value = status.speed;
    write(byId("speed-shown"), isOnline ? `${status.speed} mph` : "–");
  }
  for (const name of SWITCHES) byId(name).checked = isOnline && status[name];
  const stopped = isOnline && status.stopped, recording = isOnline && status.recording;
  press("stopped", stopped, stopped ? "Drive on" : "Stop the car");
  press("recording", recording, recording ? "Finish" : "Record");
  write(byId("video"), status.video ?? "");
  byId("download").hidden = !(isOnline && status.can_download);
}

// `isCurrent` is false for an answer that a command may have overtaken.
function show(status, isOnline, isCurrent = true) {
  const live = status.live;
  confirmed = status;
  document.body.dataset.live = Boolean(live);
  byId("state").dataset.state = status.state;
  write(byId("state"), status.state);
  write(byId("help"), status.help);
  write(byId("model"), (status.model ?? "") + (live ? ` · ${live.per_second.toFixed(0)} frames/s` : ""));
  if (isCurrent) showControls(status, isOnline);
  write(byId("limit"), live?.limit_mph ? `limit ${live.limit_mph.toFixed(0)} mph` : "");
  list("signs-read", live?.signs_read ?? []);
  list("notices", status.notices ?? []);
  const ticks = Math.floor((performance.now() - sampledAt) / SAMPLE_MS);
  if (ticks || !live) {
    sampledAt += ticks * SAMPLE_MS;
    samples.push(...Array(Math.min(ticks, SAMPLES)).fill(live ?? {}));
    samples.splice(0, samples.length - SAMPLES);
    for (const [name, chart] of Object.entries(CHARTS)) draw(name, chart);
  }
}

function ask(route, parameters, options = {}) {
  const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...parameters });
  return fetch(`${route}?${query}`, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
}

async function refresh() {
  const sentBefore = commandsPending ? -1 : commandsSent, picture = byId("picture");
  const answer = await ask("now", document.hidden ? {} : { shown: shownPicture });
  if (!answer.ok) throw answer;
  const [line, base64] = (await answer.text()).split("\n"), status = JSON.parse(line);
  show(status, true, sentBefore === commandsSent);
  if (!document.hidden) shownPicture = status.picture;
  if (base64) {
    picture.src = `data:image/jpeg;base64,${base64}`;
    picture.hidden = false;
    await Promise.race([picture.decode().catch(() => {}), pause(SAMPLE_MS)]); // a slow device skips pictures
  }
}

function pause(milliseconds) {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}

async function follow() {
  for (;;) {
    try {
      await refresh();
    } catch (failure) {
      show(failure.status === 403 ? LOCKED_OUT : confirmed.state === "finished" ? confirmed : OFFLINE, false);
      await pause(RETRY_MS);
    }
  }
}

async function deliver(change, name) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  const delivered = await ask("control", {}, request).then((answer) => answer.ok, () => false);
  const risk = change.stopped ? " The car may still be moving." : "";
  write(byId("undelivered"), delivered ? "" : `"${name}" was not delivered: the server did not confirm it.${risk}`);
  commandsPending--;
}

// Commands go in order, but Stop waits for none.
function control(change, name) {
  commandsSent++;
  commandsPending++;
  lastCommand = change.stopped ? deliver(change, name) : lastCommand.then(() => deliver(change, name));
}

for (const name of SWITCHES) byId(name).onchange = (event) => control({ [name]: event.target.checked }, `Show ${name}`);
for (const name of ["stopped", "recording"]) {
  const button = byId(name);
  button.onclick = () => {
    control({ [name]: button.getAttribute("aria-pressed") !== "true" }, button.firstElementChild.textContent);
  };
}
byId("speed").onpointerdown = () => (sliding = true);
for (const kind of ["pointerup", "pointercancel", "blur"]) addEventListener(kind, () => (sliding = false));
byId("speed").oninput = (event) => write(byId("speed-shown"), `${event.target.value} mph`);
byId("speed").onchange = (event) => control({ speed: event.target.valueAsNumber }, "Set speed");
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const faster = { "+": 1, "=": 1, "-": -1 }[event.key];
  if (faster) control({ faster }, "Set speed");
  for (const element of document.querySelectorAll("[data-key]")) {
    if (element.dataset.key === event.key.toLowerCase() && !event.repeat) element.click();
  }
};
follow();
