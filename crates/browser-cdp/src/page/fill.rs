//! Filling in a form: each field in the way that suits it, and at the end a look at all of them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_browser_snapshot::{excerpt, quote};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::documents::{Document, Handle};
use super::failure::{Failure, Refusal, Step, Subject, unless_left};
use super::settle::Scene;
use crate::reformatting::{is_reformatted, number};
use crate::{Chord, Click, Data, Target, Typing};

/// Fewer than any list shows at once, so that no option is passed over.
const OPTIONS_A_STEP: usize = 4;
const MAX_STEPS: usize = 250;

/// As in `js/isolated/fill.js`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Plan {
    reference: u32,
    way: Way,
    is_done: bool,
    is_open: bool,
    /// Whether it is an input with text, which a list may take for its choice.
    has_text: bool,
    /// What a list shows as chosen.
    choice: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Way {
    Type,
    Select,
    Tick,
    Choose,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Choices {
    options: Vec<u32>,
    /// A list that takes several has the option already.
    is_chosen: bool,
    /// The field that searches the list.
    search: Option<u32>,
    /// The option that the arrow keys are on.
    active: String,
    others: Vec<String>,
}

/// A field that has been given its value.
struct Filled {
    scene: Scene,
    reference: u32,
    /// What it said that it held then.
    value: Option<String>,
}

impl Page<'_> {
    pub(super) async fn fill(&mut self, fields: &[(Target, Typing)]) -> Step<Data> {
        let mut done = Vec::new();
        self.defers_changes = true;
        for (target, typing) in fields {
            self.acted_at = None;
            match self
                .on("fill", target, async |page, handle| page.fill_one(handle, typing).await)
                .await
            {
                // The next field is refused for it.
                Err(Failure::Dialog) if self.acted_at.is_some() => {}
                filled => done.push((target, filled?)),
            }
            self.filled.push(target.to_string());
        }
        self.begin_action();
        // One field may reset another, as a country does a city.
        for (at, (target, filled)) in done.iter().enumerate().rev().skip(1) {
            if done[at + 1..].iter().any(|(_, later)| later.reference == filled.reference) {
                continue;
            }
            let now = self.value_of(&filled.scene, filled.reference).await?;
            if now.zip(filled.value.as_ref()).is_some_and(|(now, then)| now != *then) {
                self.subject = Some(Subject { verb: "fill", target: (*target).clone() });
                self.filled.retain(|other| *other != target.to_string());
                let hint = "fill it after the field that it depends on";
                return Err(Failure::unfit("the page changed it again later", Some(hint)));
            }
        }
        self.defers_changes = false;
        let Some((_, last)) = done.last() else { return Ok(Data::None) };
        self.return_to(last).await?;
        Ok(self.changes_in(&last.scene).await?.map_or(Data::None, Data::Acted))
    }

    async fn fill_one(&mut self, handle: Handle, typing: &Typing) -> Step<Filled> {
        let (document, wanted) = (self.document_of(handle)?, typing.text.expose());
        self.check_site(&document, typing)?;
        let plan: Plan = self
            .call_when_ready(&document, "planFill", handle.with(json!({"value": wanted})))
            .await?;
        let (reference, field) =
            (plan.reference, Handle { force: handle.force, ..Handle::found(plan.reference) });
        let scene = Scene { document: document.clone(), target: Some(field), was_calm: true };
        let mut is_secret = typing.is_secret;
        match plan.way {
            _ if plan.is_done => {
                return Ok(Filled {
                    value: self.value_of(&scene, reference).await?,
                    scene,
                    reference,
                });
            }
            Way::Type => {
                is_secret |= matches!(
                    self.type_text(field, typing).await?,
                    Data::Typed { is_password: true, .. }
                )
            }
            Way::Select => drop(self.select(field, &[wanted.into()]).await?),
            Way::Tick => drop(self.click(field, &Click::default()).await?),
            Way::Choose => self.choose(&scene, &plan, typing).await?,
        }
        self.leave_field(&scene, reference).await?;
        let value = self.value_of(&scene, reference).await?;
        let is_kept = |now: &str| match plan.way {
            Way::Type => {
                now == wanted.replace("\r\n", "\n")
                    || is_reformatted(now, wanted)
                    || number(now).is_some_and(|own| Some(own) == number(wanted))
            }
            // For a group of radio buttons, this is the state of the chosen one.
            Way::Tick => now == wanted || (now == "true" && !wanted.eq_ignore_ascii_case("false")),
            _ => now == wanted,
        };
        match value.as_deref().filter(|now| !is_kept(now)) {
            Some(_) if is_secret => Err(Failure::unfit("the page did not keep the value", None)),
            Some(now) => Err(Failure::unfit(
                format!("the page left it at {}", quote(&excerpt(now, 200))),
                None,
            )),
            None => Ok(Filled { scene, reference, value }),
        }
    }

    /// `None` if the field or its page is gone.
    async fn value_of(&mut self, scene: &Scene, reference: u32) -> Step<Option<String>> {
        if !self.shows(&scene.top()) {
            return Ok(None);
        }
        Ok(unless_left(self.call(&scene.document, "filledValue", reference).await)?.flatten())
    }

    async fn leave_field(&mut self, scene: &Scene, reference: u32) -> Step<()> {
        if self.shows(&scene.top())
            && unless_left(self.call(&scene.document, "leaveField", reference).await)? == Some(true)
        {
            self.send_key(&Chord::named("Escape")).await?;
            self.settle(Some(scene)).await?;
            unless_left(self.call::<bool>(&scene.document, "leaveField", reference).await)?;
        }
        self.settle(Some(scene)).await
    }

    async fn return_to(&mut self, Filled { scene, reference, .. }: &Filled) -> Step<()> {
        if self.shows(&scene.top())
            && unless_left(self.call(&scene.document, "returnToField", reference).await)?
                == Some(true)
        {
            self.settle(Some(scene)).await?;
        }
        Ok(())
    }

    /// Opens a list that the page draws, and looks for the option: among those shown, by typing it
    /// into the list's search, and by walking through the list with the arrow key.
    async fn choose(&mut self, scene: &Scene, plan: &Plan, typing: &Typing) -> Step<()> {
        let (document, reference) = (&scene.document, plan.reference);
        if !plan.is_open {
            self.click(Handle::found(reference), &Click::default()).await?;
        }
        let mut choices: Choices = self.call(document, "findChoices", reference).await?;
        let (search, others) =
            (choices.search.map(Handle::found), std::mem::take(&mut choices.others));
        if let Some(search) = search.filter(|_| choices.options.is_empty()) {
            self.type_text(search, typing).await?;
            choices = self.await_choices(document, reference).await?;
            // A list that keeps its choice in the input would lose it.
            if choices.options.is_empty() && !plan.has_text {
                self.type_text(search, &Typing::new("")).await?;
            }
        }
        let mut visited = HashSet::new();
        while choices.options.is_empty()
            && visited.len() < MAX_STEPS
            && visited.insert(std::mem::take(&mut choices.active))
        {
            for _ in 0..OPTIONS_A_STEP {
                self.send_key(&Chord::named("ArrowDown")).await?;
            }
            self.pause(Duration::from_millis(40)).await?;
            choices = self.call(document, "findChoices", reference).await?;
        }
        if choices.options.is_empty() && search.is_none() {
            choices = self.await_choices(document, reference).await?;
        }
        let Choices { options, is_chosen, .. } = choices;
        if is_chosen {
            return Ok(());
        }
        if let [option] = options[..] {
            return match self.click(Handle::found(option), &Click::default()).await {
                Err(Failure::Refused(Refusal::NotReady(cause), _)) => {
                    self.leave_field(scene, reference).await?;
                    Err(Failure::unfit(
                        format!("that option cannot be chosen, since {cause}"),
                        None,
                    ))
                }
                clicked => clicked.map(drop),
            };
        }
        // Some lists only suggest, and their field keeps any text.
        let may_keep_text =
            options.is_empty() && search.is_some_and(|own| own.reference == reference);
        if may_keep_text {
            self.type_text(Handle::found(reference), typing).await?;
        }
        self.leave_field(scene, reference).await?;
        let now = self.value_of(scene, reference).await?;
        if may_keep_text && now.as_deref() == Some(typing.text.expose()) {
            self.note("no option has that text, and the field keeps it as typed");
            return Ok(());
        }
        let mut shown = quote(typing.text.expose());
        if now.is_some_and(|now| now != plan.choice) && !plan.choice.is_empty() {
            shown += &format!(", and the search has undone its choice {}", quote(&plan.choice));
        }
        let others: Vec<_> = others.iter().map(|name| quote(name)).collect();
        let hint =
            (!others.is_empty()).then(|| format!("its options include {}", others.join(", ")));
        Err(match options.len() {
            0 => Failure::unfit(format!("it has no option {shown}"), hint.as_deref()),
            count => Failure::unfit(
                format!("it has {count} options {shown}"),
                Some("click it, and then the one that you mean"),
            ),
        })
    }

    async fn await_choices(&mut self, document: &Arc<Document>, reference: u32) -> Step<Choices> {
        let start = Instant::now();
        loop {
            let choices: Choices = self.call(document, "findChoices", reference).await?;
            if !choices.options.is_empty() || !self.may_wait(start) {
                return Ok(choices);
            }
            self.pause(Duration::from_millis(100)).await?;
        }
    }
}
