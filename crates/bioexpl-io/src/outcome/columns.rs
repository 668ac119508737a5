//! Decides which columns hold the outcome.

use bioexpl_data::TimeUnit;

use super::vocabulary::{
    self, DAYS_TO_CONTACT, DAYS_TO_DEATH, LABEL, Part, Reserved, SPLIT, TARGET, endpoint_of, in_each_unit,
    role,
};
use crate::error::{Cause, Result};
use crate::notes::{Log, first_of};
use crate::request::OutcomeRequest;
use crate::text::{Table, are_numbers, cell};

/// Where follow-up times are.
#[derive(Debug, Clone, Copy)]
pub(super) enum Time {
    Column(usize),
    /// As in TCGA's clinical files: one column for those with the event, and one for the others.
    EventOrContact(usize, usize, TimeUnit),
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Task {
    Survival { time: Time, event: usize },
    Classes(usize),
    Continuous(usize),
}

/// The columns of the outcome table that are in use.
pub(crate) struct Plan {
    pub(super) task: Task,
    pub(super) split: Option<usize>,
    pub group: Option<usize>,
    pub time_unit: Option<TimeUnit>,
}

impl Plan {
    pub fn new(table: &Table, request: &OutcomeRequest, log: &mut Log) -> Result<Self> {
        let named =
            |name: &Option<String>, option| name.as_ref().map(|name| table.named(name, option)).transpose();
        let task = task(table, request, log)?;
        let split = named(&request.split, "--split")?;
        let group = match named(&request.group, "--group") {
            Err(_) if request.clinical.is_some() => None,
            found => found?,
        };
        if let (None, Some(unused)) = (split, table.find(SPLIT)) {
            let name = &table.header[unused];
            log.decided(
                "outcome",
                format!("the column {name:?} is not used; --split {name} would use its fixed split"),
            );
        }
        let name = |column: usize| &table.header[column];
        let (mut time_unit, mut said) = (None, String::new());
        if let Task::Survival { time, .. } = task {
            time_unit = unit(table, time, request.time_unit)?;
            said = time_unit
                .map_or(" (unit not stated; see --time-unit)".into(), |unit| format!(" ({})", unit.name()));
        }
        let decision = match task {
            Task::Survival { time: Time::Column(time), event } => {
                format!("survival, with time from {:?}{said} and status from {:?}", name(time), name(event))
            }
            Task::Survival { time: Time::EventOrContact(until_event, contact, _), event } => format!(
                "survival, with time from {:?} for events and {:?} for the others{said}, and status from {:?}",
                name(until_event),
                name(contact),
                name(event)
            ),
            Task::Classes(column) => format!("classes, from {:?}", name(column)),
            Task::Continuous(column) => format!("a number, from {:?}", name(column)),
        };
        log.decided("outcome", decision);
        Ok(Self { task, split, group, time_unit })
    }

    /// A survival endpoint's short name, such as `OS`, or else the name of its status if that is not a plain one.
    pub fn endpoint(&self, table: &Table) -> Option<String> {
        let Task::Survival { time, event } = self.task else { return None };
        let (Time::Column(time) | Time::EventOrContact(time, ..)) = time;
        let names = [event, time].map(|column| endpoint_of(&table.header[column]));
        let short = names.into_iter().find(|name| !name.is_empty()).map(str::to_uppercase);
        let status = &table.header[event];
        short.or_else(|| {
            (role(status).is_none() && !cell::key(status).ends_with("event")).then(|| status.clone())
        })
    }

    /// As [`Self::new`], for predictions of `endpoint`. Unless the user chose, no other endpoint will do.
    pub fn for_endpoint(
        table: &Table,
        request: &OutcomeRequest,
        endpoint: Option<&String>,
        log: &mut Log,
    ) -> Result<Self> {
        let OutcomeRequest { time, event, label, target, .. } = request;
        let chosen = [time, event, label, target, &request.endpoint].iter().any(|name| name.is_some());
        let Some(endpoint) = endpoint.filter(|_| !chosen) else { return Self::new(table, request, log) };
        let same = OutcomeRequest { endpoint: Some(endpoint.clone()), ..request.clone() };
        Self::new(table, &same, log).or_else(|_| {
            let plan = Self::new(table, request, log)?;
            let is_plain = || table.named(endpoint, "--event").is_err();
            if plan.endpoint(table).map_or_else(is_plain, |found| found == *endpoint) {
                return Ok(plan);
            }
            let message = format!("the predictions are of {endpoint:?}; name that outcome with --time and --event, or --endpoint");
            Err(Cause::Request(message).at(&table.file))
        })
    }

    /// The columns of the outcome itself.
    pub fn outcome_columns(&self) -> Vec<usize> {
        match self.task {
            Task::Survival { time: Time::Column(time), event } => vec![time, event],
            Task::Survival { time: Time::EventOrContact(until_event, contact, _), event } => {
                vec![until_event, contact, event]
            }
            Task::Classes(column) | Task::Continuous(column) => vec![column],
        }
    }

    pub fn reserved(&self, table: &Table, request: &OutcomeRequest) -> Reserved {
        let columns = self.outcome_columns().into_iter().chain(self.split);
        Reserved::new(
            columns.map(|column| &table.header[column]).chain(&request.group).chain(&request.covariates),
        )
    }
}

fn task(table: &Table, request: &OutcomeRequest, log: &mut Log) -> Result<Task> {
    let survival_asked = [&request.time, &request.event, &request.endpoint].iter().any(|name| name.is_some())
        || !request.event_value.is_empty();
    match (survival_asked, &request.label, &request.target) {
        (false, Some(label), None) => return Ok(Task::Classes(table.named(label, "--label")?)),
        (false, None, Some(target)) => return Ok(Task::Continuous(table.named(target, "--target")?)),
        (_, None, None) => {}
        _ => {
            let message =
                "ask for one kind of outcome: survival (--time, --event, --endpoint), --label or --target";
            return Err(Cause::Request(message.into()).at(&table.file));
        }
    }
    let other = table.find(LABEL).map(Task::Classes).or_else(|| {
        let column = table.find(TARGET)?;
        let cells = &table.columns[column];
        let levels: std::collections::HashSet<String> = cell::levels(cells).0.into_iter().flatten().collect();
        Some(if are_numbers(cells) && levels.len() > 2 {
            Task::Continuous(column)
        } else {
            Task::Classes(column)
        })
    });
    match (survival(table, request, log)?, other) {
        (Some(task), Some(Task::Classes(column) | Task::Continuous(column))) if !survival_asked => {
            let name = &table.header[column];
            log.decided(
                "outcome",
                format!("the column {name:?} is not used; --label or --target would predict it"),
            );
            Ok(task)
        }
        (Some(task), _) => Ok(task),
        (None, Some(task)) if !survival_asked => Ok(task),
        _ => Err(Cause::NoOutcome { columns: table.column_names() }.at(&table.file)),
    }
}

/// The columns of one endpoint that have the surest names.
struct Endpoint {
    name: &'static str,
    times: Vec<usize>,
    events: Vec<usize>,
}

impl Endpoint {
    fn find(table: &Table, name: &'static str) -> Self {
        let best = |part: Part| -> Vec<usize> {
            let ranked: Vec<(usize, usize)> = (table.header.iter().enumerate())
                .filter_map(|(column, header)| Some((role(header)?, column)))
                .filter(|(role, _)| role.endpoint == name && role.part == part)
                .filter(|&(_, column)| part != Part::Time || are_numbers(&table.columns[column]))
                .map(|(role, column)| (role.rank, column))
                .collect();
            let surest = ranked.iter().map(|&(rank, _)| rank).min();
            ranked.into_iter().filter(|&(rank, _)| Some(rank) == surest).map(|(_, column)| column).collect()
        };
        let (mut times, mut events) = (best(Part::Time), best(Part::Event));
        for bare in best(Part::Bare) {
            let cells = &table.columns[bare];
            let is_time =
                are_numbers(cells) && cells.iter().any(|cell| cell.parse().is_ok_and(|n: f64| n > 2.0));
            let missing_part =
                if is_time || times.is_empty() && !events.is_empty() { &mut times } else { &mut events };
            if missing_part.is_empty() {
                missing_part.push(bare);
            }
        }
        // One time in two units: the finest is as good as any.
        let unit = |column: &usize| vocabulary::time_unit(&table.header[*column]).map(|unit| unit as u8);
        let finest = times.iter().map(unit).min();
        times.retain(|column| Some(unit(column)) == finest);
        Self { name, times, events }
    }

    fn is_complete(&self) -> bool {
        !self.times.is_empty() && !self.events.is_empty()
    }
}

fn survival(table: &Table, request: &OutcomeRequest, log: &mut Log) -> Result<Option<Task>> {
    let time = request.time.as_ref().map(|name| table.named(name, "--time")).transpose()?;
    let event = request.event.as_ref().map(|name| table.named(name, "--event")).transpose()?;
    if let (Some(time), Some(event)) = (time, event) {
        return Ok(Some(Task::Survival { time: completed(table, time), event }));
    }
    let mut endpoints: Vec<Endpoint> =
        vocabulary::endpoints().map(|name| Endpoint::find(table, name)).collect();
    // Overall survival often has one named column and one plain one, as in `OS_months` and `vital_status`.
    if let [plain, overall, ..] = &mut endpoints[..] {
        if overall.events.is_empty() && !overall.times.is_empty() {
            overall.events.clone_from(&plain.events);
        } else if overall.times.is_empty() && !overall.events.is_empty() {
            overall.times.clone_from(&plain.times);
        }
    }
    let complete: Vec<&Endpoint> = endpoints.iter().filter(|endpoint| endpoint.is_complete()).collect();
    let names = |except: &str| {
        let names =
            complete.iter().map(|endpoint| endpoint.name).filter(|name| !name.is_empty() && *name != except);
        names.map(str::to_uppercase).collect::<Vec<_>>()
    };
    let by_name = |name: &str| endpoints.iter().find(|endpoint| endpoint.name == name);
    let is_literal = |endpoint: &&Endpoint| {
        endpoint.is_complete() && cell::key(&table.header[endpoint.times[0]]) == "time"
    };
    let chosen = if let Some(asked) = &request.endpoint {
        let found =
            vocabulary::endpoint_name(asked).and_then(by_name).filter(|endpoint| endpoint.is_complete());
        let unknown = Cause::NoEndpoint { name: asked.clone(), endpoints: first_of(names(""), 20) };
        Some(found.ok_or_else(|| unknown.at(&table.file))?)
    } else if let Some(given) = time.or(event) {
        // The other column must belong to the same endpoint.
        by_name(role(&table.header[given]).map_or("", |role| role.endpoint))
    } else if let Some(usual) = (by_name("").filter(is_literal))
        .or_else(|| ["os", ""].into_iter().filter_map(by_name).find(|endpoint| endpoint.is_complete()))
    {
        Some(usual)
    } else if complete.len() > 1 {
        let columns = first_of(names(""), 20);
        return Err(Cause::AmbiguousColumn { columns, option: "--endpoint" }.at(&table.file));
    } else {
        complete.first().copied()
    };

    let vital = table.find("vitalstatus");
    let mut until_death = in_each_unit(DAYS_TO_DEATH).into_iter().zip(in_each_unit(DAYS_TO_CONTACT));
    let two_columns = until_death
        .find_map(|((death, unit), (contact, _))| Some((table.find(&death)?, table.find(&contact)?, unit)));
    if let (None, Some((death, contact, unit)), Some(event)) = (time, two_columns, event.or(vital))
        && matches!(endpoint_of(&table.header[event]), "" | "os")
        && chosen.is_none_or(|endpoint| endpoint.times.iter().all(|&column| column == contact))
    {
        return Ok(Some(Task::Survival { time: Time::EventOrContact(death, contact, unit), event }));
    }
    let Some(chosen) = chosen else { return Ok(None) };
    let time = if time.is_some() { time } else { table.only(&chosen.times, "--time")? };
    let event = if event.is_some() { event } else { table.only(&chosen.events, "--event")? };
    let others = names(chosen.name);
    if !others.is_empty() {
        log.decided("outcome", format!("other endpoints, for --endpoint: {}", others.join(", ")));
    }
    Ok(time.zip(event).map(|(time, event)| Task::Survival { time: completed(table, time), event }))
}

/// A column such as `days_to_recurrence` has gaps for those without the event, whose time is their last contact.
fn completed(table: &Table, time: usize) -> Time {
    let (key, has_gaps) = (
        cell::key(&table.header[time]),
        table.columns[time].iter().any(|text| cell::is_missing_number(text)),
    );
    let paired = in_each_unit(DAYS_TO_CONTACT).into_iter().find_map(|(contact, unit)| {
        let contact = table.find(&contact).filter(|_| !cell::is_one_of(&key, &contact))?;
        (has_gaps && key.starts_with(&format!("{}to", unit.name())))
            .then_some(Time::EventOrContact(time, contact, unit))
    });
    paired.unwrap_or(Time::Column(time))
}

/// The unit in the column's name, or in a column such as Xena's `OS.unit`, or that the user gave.
fn unit(table: &Table, time: Time, given: Option<TimeUnit>) -> Result<Option<TimeUnit>> {
    let (column, paired) = match time {
        Time::Column(column) => (column, None),
        Time::EventOrContact(column, _, unit) => (column, Some(unit)),
    };
    let name = &table.header[column];
    let key = cell::key(name);
    let mut stated: Vec<TimeUnit> = paired.or(vocabulary::time_unit(name)).into_iter().collect();
    if let Some(units) = table.find(&format!("{key}unit {}unit", key.trim_end_matches("time"))) {
        stated.extend(table.columns[units].iter().filter_map(|cell| vocabulary::time_unit(cell)));
    }
    stated.extend(given);
    stated.dedup();
    if let [first, second, ..] = stated[..] {
        let (first, second) = (first.name(), second.name());
        let message =
            format!("{name:?} is said to be both in {first} and in {second}; use one unit throughout");
        return Err(Cause::Request(message).at(&table.file));
    }
    Ok(stated.pop())
}
