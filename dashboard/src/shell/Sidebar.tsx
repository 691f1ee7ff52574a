import { ChevronRight, LogOut, Menu, Search, SunMoon, X } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { chainHref, type NamedChain, useAccount } from "../account/context";
import { signOut } from "../account/session";
import { fragment, go, href, useRoute } from "../routing";
import { switchTheme } from "../theme";
import { Button } from "../ui/Button";
import { Choice } from "../ui/Form";
import { openPalette } from "./Palette";
import { CHAIN_PAGES, isOpenTo, OTHER_PAGES } from "./pages";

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
  const account = useAccount();
  const { user, chains } = account;
  const [isOpen, setOpen] = useState(false);
  const { path } = useRoute();
  const current = chain && page ? chainHref(chain.name, page) : href(path || "chains");
  useEffect(() => fragment.watch(() => setOpen(false)), []);
  const groups = (pages: typeof CHAIN_PAGES, hrefOf: (path: string) => string) =>
    Object.entries(pages).map(([heading, all], place) => {
      const shown = all.filter(isOpenTo(account, chain));
      // All of them would not fit a laptop's screen.
      const isUnfolded = page ? pages === CHAIN_PAGES : pages === OTHER_PAGES || place === 0;
      return (
        shown.length > 0 && (
          <details key={heading} open={isUnfolded}>
            <summary>
              {heading}
              <ChevronRight size={12} />
            </summary>
            {shown.map(({ path, title, icon: Icon }) => (
              <a
                key={path}
                class="nav-item"
                href={hrefOf(path)}
                aria-current={hrefOf(path) === current && "page"}
              >
                <Icon size={15} />
                {title}
              </a>
            ))}
          </details>
        )
      );
    });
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
            {groups(CHAIN_PAGES, (path) => chainHref(chain.name, path))}
          </>
        )}
        {groups(OTHER_PAGES, href)}
        <div class="actions">
          <span>{user.displayName}</span>
          <Button look="quiet" icon={SunMoon} label="Switch theme" onClick={switchTheme} />
          <Button look="quiet" icon={LogOut} label="Sign out" onClick={signOut} />
        </div>
      </nav>
    </>
  );
}
