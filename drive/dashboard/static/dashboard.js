"use strict";
// Whatever the server sends is put on the page with textContent, so it stays text.
const byId = (id) => document.getElementById(id);
const SAMPLES = 200; // twenty seconds
const RETRY_MS = 1000;
const SWITCHES = ["lanes", "signs", "attention"];
const signed = (value) => (value < 0 ? "" : "+") + value.toFixed(2);
const CHARTS = {
  steering: { lines: ["steering"], colour: "#5cc8ff", least: 0.25, centred: true, text: signed },
  speed: { lines: ["speed_mph", "target_mph"], colour: "#3ddc97", least: 10, text: (v) => `${v.toFixed(1)} mph` },
  offset: { lines: ["offset_m"], colour: "#ffc857", least: 0.5, centred: true, text: (v) => `${signed(v)} m` },
  reply: { lines: ["reply_ms"], colour: "#c69cff", least: 1, text: (v) => `${v.toFixed(2)} ms` },
};
const samples = [];
let sliding = false;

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
  const largest = Math.max(least, ...samples.flatMap((sample) => lines.map((line) => Math.abs(sample[line]))));
  const top = Math.ceil(largest / least) * least, bottom = centred ? -top : 0, margin = 34;
  const y = (value) => 7 + ((top - value) / (top - bottom)) * (height - 14);
  pen.font = "11px system-ui";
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
      if (sample[line] !== null) pen[samples[index - 1]?.[line] == null ? "moveTo" : "lineTo"](x, y(sample[line]));
    });
    pen.setLineDash(setPoint ? [4, 4] : []);
    Object.assign(pen, { strokeStyle: setPoint ? "#e8eef6" : colour, lineWidth: setPoint ? 1 : 2, lineJoin: "round" });
    pen.stroke();
  });
  const now = samples.at(-1)?.[lines[0]];
  write(byId(`${name}-now`), now == null ? "–" : text(now));
}

function showConnection(state, help) {
  byId("state").dataset.state = state;
  write(byId("state"), state);
  write(byId("help"), help);
}

function press(id, pressed, label) {
  byId(id).setAttribute("aria-pressed", pressed);
  write(byId(id).firstElementChild, label);
}

function show(status) {
  showConnection(status.state, status.help);
  write(byId("model"), status.model + (status.state === "driving" ? ` · ${status.per_second.toFixed(0)} frames/s` : ""));
  if (!sliding) {
    byId("speed").value = status.speed;
    write(byId("speed-shown"), `${status.speed} mph`);
  }
  for (const name of SWITCHES) byId(name).checked = status[name];
  press("stopped", status.stopped, status.stopped ? "Drive on" : "Stop the car");
  press("recording", status.recording, status.recording ? "Finish" : "Record");
  write(byId("video"), status.video && `${status.recording ? "Recording to" : "Saved as"} ${status.video}`);
  write(byId("limit"), status.limit_mph ? `limit ${status.limit_mph.toFixed(0)} mph` : "");
  list("signs-read", status.signs_read);
  list("notices", status.notices);
  if (status.sample && samples.push(status.sample) > SAMPLES) samples.shift();
  for (const [name, chart] of Object.entries(CHARTS)) draw(name, chart);
}

function control(change) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(change) };
  return fetch(`control${location.search}`, request).catch(() => {}); // the stream shows that the server is gone
}

function connect() {
  const events = new EventSource(`events${location.search}`), picture = byId("picture");
  events.addEventListener("status", (event) => show(JSON.parse(event.data)));
  events.addEventListener("picture", (event) => {
    if (!picture.complete || document.hidden) return; // a slow device skips pictures rather than falling behind
    picture.src = `data:image/jpeg;base64,${event.data}`;
    picture.hidden = false;
  });
  events.onerror = () => {
    events.close();
    showConnection("offline", "The server is not answering. This page reconnects when it runs again.");
    setTimeout(connect, RETRY_MS);
  };
}

for (const name of SWITCHES) byId(name).onchange = (event) => control({ [name]: event.target.checked });
for (const name of ["stopped", "recording"]) {
  byId(name).onclick = () => control({ [name]: byId(name).getAttribute("aria-pressed") !== "true" });
}
byId("speed").oninput = (event) => {
  sliding = true;
  write(byId("speed-shown"), `${event.target.value} mph`);
};
byId("speed").onchange = (event) => control({ speed: event.target.valueAsNumber }).then(() => (sliding = false));
document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const faster = { "+": 1, "=": 1, "-": -1 }[event.key];
  if (faster) {
    byId("speed").stepUp(faster);
    for (const kind of ["input", "change"]) byId("speed").dispatchEvent(new Event(kind));
  }
  for (const element of document.querySelectorAll("[data-key]")) {
    if (element.dataset.key === event.key.toLowerCase() && !event.repeat) element.click();
  }
};
connect();
