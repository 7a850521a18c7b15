//! One caller cannot hurt another, and work costs what it should.

mod ask;

mod assistant;

mod database;

mod gateway;

mod conversations;

mod turns;

mod streams;
