create table lookupgen_commits (checkpoint varchar(255) not null, target varchar(255) not null, epoch bigint not null, version int not null, primary key (checkpoint, target));
insert into lookupgen_commits values ('pal6w6626xh5xdqb', 'stock', 58564744393715, 1);
