// The frame around every view, and the view that the address names.
import { useRead } from "./api.js";
import { DraftView } from "./builder/builder.js";
import { NewDraft, Start } from "./builder/start.js";
import { site } from "./format.js";
import { DriftView } from "./library/drift.js";
import { Library } from "./library/library.js";
import { SavedSetView } from "./library/saved.js";
import { ImportedSetView } from "./library/set.js";
import { resumeOutboxes } from "./parts/outbox.js";
import { Await } from "./parts/states.js";
import { html, render, useLayoutEffect, useState } from "./preact.js";
import { Caller, SignIn } from "./sign-in.js";
import { Status } from "./status.js";
import { Studies } from "./studies/studies.js";
import { StudyView } from "./studies/study.js";
import { Projects } from "./variables/projects.js";
import { ProjectView } from "./variables/review.js";

const STATUS_MILLISECONDS = 60_000;
const TABS = {
  Build: "#/",
  Studies: "#/studies",
  Library: "#/library",
  Variables: "#/variables",
  Status: "#/status",
};
const ROUTES = [
  [/^#\/drafts\/(\w+)$/, "Build", DraftView],
  [/^#\/new\?/, "Build", NewDraft],
  [/^#\/studies$/, "Studies", Studies],
  [/^#\/studies\/(\d+)$/, "Studies", StudyView],
  [/^#\/library(?:\?.*)?$/, "Library", Library],
  [/^#\/library\/([\w-]+)$/, "Library", ImportedSetView],
  [/^#\/sets\/(\d+)(?:\/versions\/(\d+))?(?:\?.*)?$/, "Library", SavedSetView],
  [/^#\/drift$/, "Library", DriftView],
  [/^#\/variables$/, "Variables", Projects],
  [/^#\/variables\/(\w+)(?:\?.*)?$/, "Variables", ProjectView],
  [/^#\/status$/, "Status", Status],
  [/^/, "Build", Start],
];

function App() {
  const [address, setAddress] = useState(location.hash);
  const [needsToken, setNeedsToken] = useState(false);
  const status = useRead("status");
  const [pattern, tab, View] = ROUTES.find(([route]) => route.test(address));
  Object.assign(site, status.data);

  useLayoutEffect(() => {
    addEventListener("hashchange", () => setAddress(location.hash));
    addEventListener("token-needed", () => setNeedsToken(true));
    addEventListener("focus", status.reload);
    setInterval(status.reload, STATUS_MILLISECONDS);
  }, []);
  useLayoutEffect(() => void (site.caller?.may_write && resumeOutboxes()), [site.caller?.name]);
  useLayoutEffect(() => document.querySelector("main").scrollTo(0, 0), [address]);
  useLayoutEffect(() => void (document.title = `${tab} · conceptset`), [tab]);

  const [, id, version] = address.match(pattern);
  const view = () => html`<${View} key=${address} id=${id} version=${version} />`;
  // A later look at the status may fail; the view stays.
  const known = status.data ? { data: status.data } : status;
  return html`
    <header class="top">
      <a class="brand" href="#/"><img src="page/icon.svg" alt="" />conceptset</a>
      <nav aria-label="Views">
        ${Object.entries(TABS).map(
          ([name, href]) =>
            html`<a href=${href} aria-current=${name === tab && "page"}>${name}</a>`,
        )}
      </nav>
      ${site.caller && html`<${Caller} />`}
    </header>
    <main>${needsToken ? html`<${SignIn} />` : html`<${Await} read=${known}>${view}<//>`}</main>
  `;
}

render(html`<${App} />`, document.body);
