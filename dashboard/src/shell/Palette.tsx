import { Layers, Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { chainHref, useAccount, useChainInAddress } from "../account/context";
import { go, href } from "../routing";
import { closeDialog, openDialog } from "../ui/dialogs";
import { CHAIN_PAGES, isOpenTo, OTHER_PAGES } from "./pages";

const PLACES_SHOWN = 8;

export const openPalette = () => openDialog("Go to", <Palette />);

function usePlaces(text: string) {
  const account = useAccount();
  const chain = useChainInAddress();
  const name = chain?.name;
  const among = (pages: typeof CHAIN_PAGES, hrefOf: (path: string) => string) =>
    Object.values(pages)
      .flat()
      .filter(isOpenTo(account, chain))
      .map(({ title, icon, path }) => ({ title, icon, target: hrefOf(path) }));
  const places = [
    ...(name ? among(CHAIN_PAGES, (path) => chainHref(name, path)) : []),
    ...among(OTHER_PAGES, href),
    ...account.chains.map(({ name }) => ({ title: name, icon: Layers, target: chainHref(name) })),
  ]
    .filter(({ title }) => title.toLowerCase().includes(text.toLowerCase()))
    .slice(0, PLACES_SHOWN);
  if (name && text) {
    const target = chainHref(name, "thoughts", { q: text });
    places.push({ title: `Recall “${text}”`, icon: Search, target });
  }
  return places;
}

function Palette() {
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const places = usePlaces(text.trim());
  const open = (target?: string) => {
    if (target) go(target);
    closeDialog();
  };
  return (
    <div class="palette">
      <input
        role="combobox"
        aria-label="A page, a chain or a question"
        placeholder="A page, a chain or a question"
        aria-expanded
        aria-controls="places"
        aria-activedescendant={places[chosen] && `place-${chosen}`}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(0);
        }}
        onKeyDown={(event) => {
          const step = { ArrowDown: 1, ArrowUp: places.length - 1 }[event.key];
          if (step) setChosen((chosen + step) % places.length || 0);
          else if (event.key === "Enter") open(places[chosen]?.target);
          else return;
          event.preventDefault();
        }}
      />
      <div role="listbox" id="places" aria-label="Places">
        {places.map(({ title, icon: Icon, target }, place) => (
          <button
            key={title + target}
            type="button"
            role="option"
            id={`place-${place}`}
            class="nav-item"
            aria-selected={place === chosen}
            onClick={() => open(target)}
          >
            <Icon size={15} />
            {title}
          </button>
        ))}
      </div>
    </div>
  );
}
