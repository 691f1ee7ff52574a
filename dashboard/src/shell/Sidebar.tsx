import { LogOut, Menu, Search, SunMoon, X } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect, useState } from "preact/hooks";
import { chainHref, type NamedChain, useAccount } from "../account/context";
import { signOut } from "../account/session";
import { fragment, go, href, useRoute } from "../routing";
import { switchTheme } from "../theme";
import { Button } from "../ui/Button";
import { Choice } from "../ui/Form";
import { openPalette } from "./Palette";
import { ACCOUNT_PAGES, CHAIN_PAGES, type Destination } from "./pages";

export function Brand() {
  return (
    <a class="brand" href={href("chains")}>
      <img src="dashboard/icon.svg" alt="" width={22} height={22} />
      ianagents
    </a>
  );
}

/** Off a chain's pages there is no `page`, and `chain` is the one visited last. */
export function Sidebar({ chain, page }: { chain?: NamedChain; page?: string }) {
  const { user, chains } = useAccount();
  const [isOpen, setOpen] = useState(false);
  const current = href(useRoute().path || "chains");
  useEffect(() => fragment.watch(() => setOpen(false)), []);
  const item = ({ title, icon: Icon }: Destination, target: string) => (
    <a key={target} class="nav-item" href={target} aria-current={target === current && "page"}>
      <Icon size={15} />
      {title}
    </a>
  );
  return (
    <>
      <header class="top-bar">
        <Button
          look="quiet"
          icon={isOpen ? X : Menu}
          label="Menu"
          onClick={() => setOpen(!isOpen)}
        />
        <strong>{page ? chain?.displayName : "ianagents"}</strong>
        <Button look="quiet" icon={Search} label="Go to" onClick={openPalette} />
      </header>
      <nav class={isOpen ? "sidebar open" : "sidebar"} aria-label="Pages">
        <Brand />
        <button type="button" class="nav-item" onClick={openPalette}>
          <Search size={15} />
          Go to…<kbd>{navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K"}</kbd>
        </button>
        {chain && (
          <>
            <Choice
              label="Chain"
              value={chain.name}
              options={chains.map(({ name }) => name)}
              onChange={(name) => go(chainHref(name, page))}
            />
            {Object.entries(CHAIN_PAGES).map(([heading, pages]) => (
              <Fragment key={heading}>
                <h2>{heading}</h2>
                {pages.map((each) => item(each, chainHref(chain.name, each.path)))}
              </Fragment>
            ))}
          </>
        )}
        <h2>Account</h2>
        {ACCOUNT_PAGES.map((each) => item(each, href(each.path)))}
        <div class="actions">
          <span>{user.displayName}</span>
          <Button look="quiet" icon={SunMoon} label="Switch theme" onClick={switchTheme} />
          <Button look="quiet" icon={LogOut} label="Sign out" onClick={signOut} />
        </div>
      </nav>
    </>
  );
}
