import { Lock, SearchX } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { AccountContext, loadAccount, useAccount, useChainInAddress } from "../account/context";
import { Invitation, PasswordReset, SignIn } from "../account/SignIn";
import { ticket, token } from "../account/session";
import { InChain } from "../chain/context";
import { refresh, useLoad } from "../loading";
import { href, useRoute } from "../routing";
import { remembered, useStore } from "../store";
import { ThoughtPanel } from "../thoughts/ThoughtPanel";
import { closeDialog, DialogHost } from "../ui/dialogs";
import { Empty, Failure, Page } from "../ui/Page";
import { Toast } from "../ui/toasts";
import { CHAIN_PAGES, isOpenTo, OTHER_PAGES } from "./pages";
import { Sidebar } from "./Sidebar";

const lastChain = remembered("chain");

export function App() {
  const [signedIn, held] = [useStore(token), useStore(ticket)];
  if (held?.kind === "invitation") return <Invitation secret={held.secret} />;
  if (held?.kind === "reset") return <PasswordReset secret={held.secret} />;
  return signedIn ? <SignedIn key={signedIn} /> : <SignIn />;
}

function SignedIn() {
  const { data, error } = useLoad(loadAccount);
  // A reload that fails must not take away an open form, or a key that is shown only once.
  const last = useRef(data);
  last.current = data ?? last.current;
  useLayoutEffect(() => closeDialog, []);
  if (!last.current) {
    return (
      <main class="gate">
        <Failure error={error} />
      </main>
    );
  }
  return (
    <AccountContext.Provider value={last.current}>
      <Shell />
      <DialogHost />
      <Toast />
    </AccountContext.Provider>
  );
}

function Shell() {
  const { path, params } = useRoute();
  const account = useAccount();
  const { chains } = account;
  const chain = useChainInAddress();
  const [first, name, page = "thoughts"] = path.split("/");
  const wanted = chain ? page : name ? null : first || "chains";
  const found = Object.values(chain ? CHAIN_PAGES : OTHER_PAGES)
    .flat()
    .find((each) => each.path === wanted);
  const View = !found ? NotFound : isOpenTo(account, chain)(found) ? found.view : Restricted;
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (chain) lastChain.set(chain.projectUuid);
    main.current?.scrollTo(0, 0);
  }, [path, chain?.projectUuid]);
  const recent = chains.find((each) => each.projectUuid === lastChain.value);
  return (
    <div class="shell">
      <Sidebar chain={chain ?? recent ?? chains[0]} page={chain && page} />
      <main ref={main} tabIndex={0}>
        {chain ? (
          <InChain key={chain.projectUuid + chain.name} chain={chain}>
            <View />
            {params.thought && <ThoughtPanel uuid={params.thought} />}
          </InChain>
        ) : (
          <View />
        )}
      </main>
    </div>
  );
}

function Restricted() {
  return (
    <Page title="Restricted">
      <Empty icon={Lock} title="This page is not open to you">
        Managing a chain takes an admin of its workspace, and managing the server takes its owner.
      </Empty>
    </Page>
  );
}

function NotFound() {
  // The address may name a chain that is newer than the list.
  useEffect(refresh, []);
  return (
    <Page title="Not found">
      <Empty icon={SearchX} title="There is nothing at this address">
        It may have been deleted, or belong to a workspace that you are not in.{" "}
        <a href={href("chains")}>See your chains</a>
      </Empty>
    </Page>
  );
}
