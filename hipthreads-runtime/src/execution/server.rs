//! Answers the questions of a started sender, and of all that answer it, however deep they nest.
//!
//! It answers one at a time, and has a thread of the [pool] only while there is news.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use hipthreads_driver::{Device, contained, forked};
use hipthreads_scheduler::Subscription;

use super::depth::deeper;
use super::let_value::Question;
use super::operation::{Duties, Operation, Start};
use super::pool;
use crate::queue::Timeline;

/// A program that has questions. It goes by the key of its subscription.
pub(super) struct Asker {
    /// By their numbers, until they are asked.
    pub questions: HashMap<u64, Question>,
    pub subscription: Subscription,
    pub inherited: Vec<Arc<Timeline>>,
}

pub(super) enum News {
    Starts(Asker),
    Asks {
        key: u64,
        number: u64,
    },
    Ends {
        key: u64,
    },
    /// Nobody will close the books.
    IsAbandoned,
}

/// What the thread that answers has to itself.
#[derive(Default)]
struct Books {
    /// What the answers need is kept until the first program has ended.
    answers: Vec<Operation>,
    duties: Duties,
    askers: HashMap<u64, Asker>,
    first: Option<u64>,
    has_ended: bool,
    is_abandoned: bool,
}

struct Mail {
    news: VecDeque<News>,
    /// `None` while a thread has them, and once they are closed.
    books: Option<Books>,
}

pub(super) struct Server {
    device: &'static Device,
    mail: Mutex<Mail>,
    is_over: Condvar,
}

/// The right to close a server's books. If that is dropped, the server does so itself.
///
/// Their duties may close the books of other servers. If each server closed its own, a chain would take a thread a link.
pub(super) struct Owner(Option<Arc<Server>>);

impl Books {
    fn are_complete(&self) -> bool {
        self.has_ended && self.askers.is_empty()
    }

    fn enter(&mut self, news: News, server: &Arc<Server>) {
        match news {
            News::Starts(asker) => {
                self.first.get_or_insert(asker.subscription.key());
                self.askers.insert(asker.subscription.key(), asker);
            }
            News::Asks { key, number } => {
                let Some(Asker { questions, inherited, .. }) = self.askers.get_mut(&key) else {
                    return;
                };
                let how = Start { stoppable: true, inherited, server: Some(server) };
                let answer =
                    questions.remove(&number).and_then(|it| it.reply(how, &mut self.duties));
                self.answers.extend(answer);
                if questions.is_empty() {
                    self.askers.remove(&key);
                }
            }
            News::Ends { key } => {
                self.has_ended |= self.first == Some(key);
                self.askers.remove(&key);
            }
            News::IsAbandoned => self.is_abandoned = true,
        }
    }
}

impl Server {
    pub(super) fn new(device: &'static Device) -> Arc<Self> {
        let mail = Mail { news: VecDeque::new(), books: Some(Books::default()) };
        Arc::new(Self { device, mail: Mutex::new(mail), is_over: Condvar::new() })
    }

    fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It does not wait, so the monitor can call it.
    pub(super) fn tell(self: &Arc<Self>, news: News) {
        if forked().is_some() {
            return;
        }
        let mut mail = self.mail();
        mail.news.push_back(news);
        if let Some(books) = mail.books.take() {
            let server = Arc::clone(self);
            pool::run(move || server.device.enter(|| server.read_news(books)));
        }
    }

    fn read_news(self: &Arc<Self>, mut books: Books) {
        let mut mail = self.mail();
        while let Some(news) = mail.news.pop_front() {
            drop(mail);
            contained(|| books.enter(news, self));
            mail = self.mail();
        }
        if books.are_complete() && books.is_abandoned {
            drop(mail);
            return contained(|| drop(books));
        }
        mail.books = Some(books);
        if mail.is_over() {
            self.is_over.notify_one();
        }
    }
}

impl Mail {
    fn is_over(&self) -> bool {
        self.books.as_ref().is_some_and(Books::are_complete)
    }
}

impl Owner {
    pub(super) fn of(server: &Arc<Server>) -> Self {
        Self(Some(Arc::clone(server)))
    }

    /// Follows the end of the first program, and returns when no closure and no duty is left.
    pub(super) fn close(mut self, first: u64) {
        let Some(server) = self.0.take().filter(|_| forked().is_none()) else { return };
        // The monitor may not know of the end yet.
        if !server.mail().is_over() {
            server.tell(News::Ends { key: first });
        }
        let waited = server.is_over.wait_while(server.mail(), |mail| !mail.is_over());
        let books = waited.unwrap_or_else(PoisonError::into_inner).books.take();
        deeper(|| server.device.enter(|| contained(|| drop(books))));
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.iter().for_each(|server| server.tell(News::IsAbandoned));
    }
}
