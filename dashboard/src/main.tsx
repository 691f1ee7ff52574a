import { render } from "preact";
import { App } from "./shell/App";
import { listenForShortcuts } from "./shell/shortcuts";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/controls.css";
import "./styles/content.css";
import "./styles/pages.css";

listenForShortcuts();
render(<App />, document.body);
