import { mountBar } from "./bar.js";
import { mountCues } from "./cues.js";
import { byId, el } from "./dom.js";
import { mountJob } from "./job.js";
import { Link } from "./link.js";
import { mountParts } from "./part.js";

const link = new Link();
for (const mount of [mountBar, mountCues, mountJob, mountParts]) mount(link);

// A host may bring panels of its own, as a replay brings its timeline.
const mounted = new Set();
link.on("panels", ({ names }) => {
  if ([...mounted].some((name) => !names.includes(name))) location.reload();
  for (const name of names.filter((each) => !mounted.has(each))) {
    mounted.add(name);
    const section = el("section", { class: "card", id: name });
    document.head.append(el("link", { rel: "stylesheet", href: `${name}.css` }));
    byId("panels").append(section);
    import(`./${name}.js`).then((panel) => panel.mount(section, link));
  }
});

link.start();
