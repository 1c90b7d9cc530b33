// The blueprints that come first in everyone's gallery.

import type { VNode } from "preact";
import { useData } from "../app/data.ts";
import { resync } from "../app/live.ts";
import { api, type Blueprint, complaint } from "../app/server.ts";
import { Button } from "../ui/button.tsx";
import { ask } from "../ui/dialog.tsx";
import { Input } from "../ui/field.tsx";
import { Card, Cards } from "../ui/list.tsx";
import { Section } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Avatar, Hint, Words } from "../ui/text.tsx";
import { toast } from "../ui/toast.tsx";

async function setFeatured({ id, title }: Blueprint, featured: boolean): Promise<string> {
  await api().getAdminApi().setFeatured(id, featured);
  resync();
  return `“${title}” is ${featured ? "now" : "no longer"} featured.`;
}

function askForLink(): void {
  ask({
    title: "Feature somebody’s blueprint",
    content: (
      <>
        <Input label="Its link" name="link" required autofocus inputMode="url" />
        <Hint>
          Everyone can then use it and read its code. New versions from its publisher are featured
          too.
        </Hint>
      </>
    ),
    confirm: "Feature",
    async run(field) {
      const id = /^(?:.*[?&]blueprint=)?([\w.-]+)$/.exec(field("link").trim())?.[1];
      if (!id) throw complaint("That is not a blueprint’s link. Its publisher finds that on Home.");
      return setFeatured(await api().openBlueprint(id).getMetadata(), true);
    },
  });
}

function BlueprintRow({ blueprint }: { blueprint: Blueprint }): VNode {
  const { title, owner, featured } = blueprint;
  const toggle = (
    <Button subject={title} onClick={async () => toast(await setFeatured(blueprint, !featured))}>
      {featured ? "Remove" : "Feature"}
    </Button>
  );
  return (
    <Card lead={<Avatar tile name={title} />} actions={toggle}>
      <Words class="title" text={title} />
      <Words class="hint" text={owner === null ? "Ready-made" : `By ${owner}`} />
    </Card>
  );
}

export function Featured(): VNode {
  const data = useData(() => api().listBlueprints(), [], ["blueprints"]);
  const row = (each: Blueprint): VNode => <BlueprintRow key={each.id} blueprint={each} />;
  return (
    <Loaded data={data} subject="the blueprints">
      {({ blueprints }) => {
        const featured = blueprints.filter((each) => each.featured);
        const others = blueprints.filter((each) => !each.featured);
        return (
          <div class="sections">
            <Section
              id="featured"
              title="Featured blueprints"
              intro="These come first on everyone’s Home, in this order."
              actions={<Button onClick={askForLink}>Add by link</Button>}
            >
              {featured.length === 0 && (
                <Empty
                  icon="grid"
                  title="Nothing is featured"
                  text="Feature a blueprint to give everyone a place to start."
                />
              )}
              <Cards>{featured.map(row)}</Cards>
            </Section>
            {others.length > 0 && (
              <Section id="unfeatured" title="Yours, and the ready-made">
                <Cards>{others.map(row)}</Cards>
              </Section>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
