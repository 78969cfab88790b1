partread(1)

# NAME

partread - read one SELECT over many connections

# SYNOPSIS

*partread read* _SOURCE_ (*-t* _TABLE_... | *--all* | *-q* _SQL_ | *-f* _FILE_) [_FLAG_]...

*partread copy* _SOURCE_ _TARGET_ (*-t* _TABLE_... | *--all* | *-q* _SQL_ | *-f* _FILE_) [_FLAG_]...

*partread follow* _SOURCE_ _TARGET_ *--name* _NAME_ (*-t* _TABLE_... | *--all* | *--status* | *--drop*) [_FLAG_]...

*partread verify* _SOURCE_ _TARGET_ (*-t* _TABLE_... | *--all* | *-q* _SQL_ | *-f* _FILE_) [_FLAG_]...

*partread plan* _SOURCE_ (*-t* _TABLE_... | *--all* | *-q* _SQL_ | *-f* _FILE_) [*--json*] [_FLAG_]...

*partread hold* _SOURCE_ (*-t* _TABLE_ | *-q* _SQL_ | *-f* _FILE_) [_FLAG_]... *--* _COMMAND_...

*partread ddl* _SOURCE_ (*-t* _TABLE_... | *--all* | *-q* _SQL_ | *-f* _FILE_) [_FLAG_]...

*partread tables* _SOURCE_ [*--json*] [_FLAG_]...

*partread* _COMMAND_ *--config* _FILE_ [_FLAG_]...

*partread drivers* [*--json*]

# DESCRIPTION

partread cuts a table or a query into _slices_ and reads them over several
connections, its _jobs_, in one snapshot. The result is the rows of the unsplit
query, in its order if it has one. Where splitting would change the result,
partread runs one slice, says why on standard error, and exits 0.

*read*
	Writes the rows as CSV, TSV, JSON Lines, Arrow or Parquet.

*copy*
	Loads the rows into the tables of _TARGET_, all or nothing, and makes those that
	are missing. Columns match by name. It takes no flag under OUTPUT.

*follow*
	Copies tables, and then keeps them in step from the source's log. See FOLLOWING.

*verify*
	Compares the rows with those of _TARGET_, and names each one that differs. See
	COMPARING.

*plan*
	Shows the method, the reason and each slice's SQL, and reads no slice. It
	takes all of *read*'s flags, and ignores *--summary*, *--no-sync* and those under OUTPUT,
	ROUTING and LOADING. It does not take *--plan*.

*hold*
	Plans, and keeps the snapshot open while _COMMAND_ runs, so that any machine can
	read a slice of it with *--plan* and *--slice*. _COMMAND_ gets the plan's path in
	PARTREAD\_PLAN and the number of slices in PARTREAD\_SLICES. It runs without a
	shell, signals are passed on to it, and *hold* exits as it does.

*ddl*
	Prints the SQL that makes tables for the rows, and runs none of it. It takes
	the flags under ROWS, TABLES and ROUTING, *--setup* and *--timeout*.

*tables*
	Lists the tables that *--all* reads, with estimated rows and bytes and each
	primary key.

*drivers*
	Lists each driver with its client library, or why it is missing.

A value follows its flag as the next argument or after *=*, and may start with a
minus sign. A value that looks like a flag needs the *=*. Flags cannot be abbreviated.
A flag that names the rows, the key or the output may be given only once, except those that
choose tables. If another flag is given twice, the last value counts, unless it may be repeated.

# FLAGS

Each flag is listed with the commands that use it. The sections below explain them.

@FLAGS@

# SOURCE AND TARGET

*postgresql://*..., *postgres://*...
	All that libpq takes, with _.pgpass_ and the PG variables.

*mysql://*_user_@_host_:_port_/_db_, *mariadb://*...
	Takes *?socket=*, *?ssl-mode=* and *?ssl-ca=*, and reads option files.

*hive://*_user_@_host_:_port_/_db_
	HiveServer2, as a source. Takes *?auth=plain* (the default), *?auth=nosasl* or
	*?auth=kerberos&principal=*, and *?transport=http*, *?ssl-mode=* and *?ssl-ca=*. A
	partitioned table is read with one slice for each partition, and with no snapshot.

*cassandra://*_user_@_host_:_port_/_keyspace_
	Cassandra, as a source. Takes *?consistency=* (by default *local_quorum*),
	*?ssl-mode=* and *?ssl-ca=*. A table is read in token ranges, with no snapshot.

*odbc:*_DSN_, *odbc:*_KEY_=_VALUE_;...
	Any database with an ODBC driver; PostgreSQL, MySQL and SQLite also as a target.
	Put braces around a value that holds a semicolon. Where the dialect shares no
	snapshot, a parallel read needs *--snapshot off*.

*sqlite:*_PATH_
	Or a path that ends in _.db_, _.sqlite_ or _.sqlite3_. A missing target is made.

*csv:*_PATH_
	Or a path that ends in _.csv_ or _.tsv_, also with _.gz_ or _.zst_; a folder; or
	*-* for standard input. Not a target of *copy*.

_PATH_*.parquet*
	Or _.arrow_, _.arrows_, _.jsonl_ or _.ndjson_, the last two also with _.gz_ or
	_.zst_; or a folder of such files. Not a target of *copy*. A folder that partread
	wrote is checked against its manifest, and has its source's types. One from
	several tables takes *--table* or *--all*, as a database does.

*s3://*_BUCKET_*/*_KEY_
	Such a file on S3, or with a closing slash such a folder. A folder may be a Delta
	Lake table. The access key is in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or in
	the profile of AWS_PROFILE. AWS_REGION and AWS_ENDPOINT_URL name the server.

_SCHEME_*:*...
	Read by the driver _SCHEME.so_ from PARTREAD_PLUGIN_PATH, a list of absolute
	folders with colons between them.

*env:*_NAME_
	Any of these from that variable, which keeps a password out of *ps*(1).

Sources are opened read-only, though on a server *--setup* runs before that takes
effect. A password never appears in a message, a plan, a summary or a manifest.

# ROWS

*-t*, *--table* [_OWNER_.]_NAME_
	A table or view, with every stored column, INVISIBLE ones too. The name
	follows the database's rules of quoting and case. It may be repeated.
	Several tables are read in one snapshot and published in one step, and the
	other flags apply to each. A target table that has rows then needs *--mode*.

*--all*, *--tables* _GLOB_, *--exclude-tables* _GLOB_
	These take every base table, take those that match, and leave out those that match.
	A glob matches _NAME_ or, if it has a dot, _SCHEMA_._NAME_. One that matches nothing is exit 2.

*--config* _FILE_
	Takes flags from lines such as *mode = mirror*, with *source* and *target*, under
	*[partread]*. A section *[table* _NAME_*]* adds that table, with flags of its own.
	Each command ignores the keys of other commands, and the command line wins.
	_docs/tables.md_ has the rules.

*-q*, *--query* _SQL_
	One SELECT of up to 4 MB, with or without placeholders.

*-f*, *--query-file* _FILE_
	The same from a UTF-8 file, which may have a BOM. *-* is standard input.

*--param* _NAME_=_VALUE_
	*[[param:*_NAME_*]]* in the SQL or a condition becomes _VALUE_ as a quoted
	literal. May be repeated.

*--columns* _A_,_B_
	Only these columns of the table.

*--where* _COND_
	Only the table's rows for which _COND_ is true.

*--exclude* _COND_
	Drops the table's rows for which _COND_ is true. Rows for which it is NULL
	stay.

# FILES AS SOURCES

A file needs neither *--table* nor *--query*. The columns of CSV are text, and
an empty field without quotes is NULL. Subfolders named _COL_=_VALUE_ give columns.

*--match* _REGEX_
	The files of a folder to read, by name. The default is those that end in .csv
	or .tsv, compressed or not. If there are none, it is all but the hidden files. Their
	columns match by name.

*--in-format* csv|jsonl|arrow|parquet|delta
	The format of a file, a folder or standard input, whatever its name says.

*--in-file-column* _NAME_
	Adds a last column with the name of each row's file, from the source's folder on.

*--in-types* _COL_:_TYPE_,...
	Types for these columns, with the names of *--types*, or numeric.

*--in-delimiter* _CHAR_
	One character, or tab. The default is found among comma, semicolon, tab and |.

*--in-quote* _CHAR_|none
	The mark around a field. The default is ", or none for tabs with escapes.

*--in-escape* backslash|postgresql|mysql|none
	With backslash, \\N is NULL, an empty field is the empty string, and \\t, \\n and
	the like are read as COPY's text format and MySQL's INTO OUTFILE mean them. The
	two databases' names take only their own escapes. A file that could be read both
	with and without quotes or escapes is exit 2 until these flags say which.

*--in-encoding* _NAME_
	The character set, as *iconv*(1) names it. The default is UTF-8.

*--in-no-header*
	The first row is data. The columns are column1, column2 and so on.

*--in-skip* _N_
	Skips N lines above the header. Without it a title is skipped, with a warning.

*--in-date-order* dmy|mdy
	How to read a date such as 01/02/2024.

*--in-decimal* comma|point
	How to read a number such as 1.234,5 or 1,234.5.

*--in-null* _TEXT_
	This text is NULL too, unless it has quotes. It may be repeated.

*--in-infer*
	Reads the files once more, and gives each column without a type the narrowest
	that holds all of its values exactly.

*--in-empty-rows* skip|keep
	Rows with no value are skipped with a warning, unless this says what to do.

# STEPS

*--then* _STEP_
	Puts the rows through a step. May be repeated. A step works on each partition of the
	rows by itself. At the start, each slice is a partition.

*--no-optimize*
	Runs the steps just as they are written.

*filter* _COND_, *select* _EXPR_ [*as* _NAME_],...
	Keep some rows, or compute columns. \* is every column.

*aggregate* count(\*) [*as* _NAME_],... [*by* _EXPR_,...]
	Gives one row for each group. It also takes count(x), sum, min, max and avg.

*sort by* _EXPR_ [*desc*] [*nulls first*|*last*],...
	Sorts within each partition.

*repartition* _N_
	Deals the rows into _N_ partitions in turn.

*repartition* [_N_|(_NAME_,...)] *by* _EXPR_,... [*using* spark|remainder|_PLUG-IN_]
	Puts rows with equal values into the same partition. N defaults to 200.

*repartition* [_N_|(_NAME_,...)] *by range* _EXPR_ [*desc*],...
	Makes ordered partitions of about equal size.

*coalesce* _N_
	Joins partitions into at most _N_, with no exchange of rows.

In a query, the hints COALESCE, REPARTITION and REPARTITION_BY_RANGE, and a
closing DISTRIBUTE BY, CLUSTER BY or SORT BY, are these same steps.

# SPLITTING

*--split* _METHOD_
	A named method is obeyed whenever the result is right, even where it is slow.
	Rows with a NULL key go to slice 0, or where an ORDER BY puts them.

	*auto*: the cheapest method that is right. The default. It reads in one slice
	where slices would repeat the server's work, unless *-n* or *--key* is given.

	*range*: half-open intervals of any ordered key. The first and last are
	open-ended, so stale bounds lose nothing.

	*modulus*: the absolute remainder of an integer key.

	*hash*: the remainder of a hash of any key.

	*value*: one value of the key or, with no key, one native partition.

	*physical*: runs of pages or row ids. Needs no key.

	*custom*: the keys that *--split-with* lists.

	*none*: one statement.

*--split-with* _PROGRAM_
	Runs once for each slice, with no shell and no password. It reads a JSON object,
	and prints the slice's _bucket_, which is a list of keys as *--format buckets* writes it. A row in no bucket, or in
	two, is an error. The program may be silent for *--timeout*, or else 300 seconds.

*--key-delimiter* _TEXT_
	Separates the values of a key of several columns in a bucket. Default |.

*-k*, *--key* _A_[,_B_]
	The columns to split on, quoted as in SQL. By default they are chosen from
	the catalog. A query with ORDER BY is cut into ranges of its first sort key.

*-j*, *--jobs* _J_
	Connections that read at once, up to 256. The default is the number of cores,
	held between 2 and 8.

*-n*, *--slices* _N_
	Exactly _N_ slices, up to 10,000, never cut again. By default partread
	chooses, and rebalances as it runs.

*--slice* _I_
	Reads only slice _I_, from 0, of *--plan* or *--slices*: one node's share. Without
	a plan, nodes share no snapshot and must agree on the cuts, so they take only
	*modulus*, *hash*, *--lower* with *--upper*, *--values* and the node placeholders.

*--plan* _FILE_
	For *read* and *copy*, the plan that *hold* has saved; *-* is standard input. It
	stands in for the flags under ROWS, FILES AS SOURCES and SPLITTING. For *hold*, where
	to save the plan and leave it; the default is a temporary file.

*--lower* _X_, *--upper* _Y_
	Cuts ranges at equal widths between these. Rows outside them are still read.

*--bounds-table* _T_, *--bounds-column* _C_
	The same between that column's MIN and MAX.

*--values* _A_,_B_
	Reads only the rows whose key is one of these. The list is one CSV line, so
	*"a,b"* is one value and *""* the empty string. The bare word *NULL* is SQL's
	NULL, and *"NULL"* is text. A value that starts or ends with a space needs the
	quotes.

# PLACEHOLDERS

Without one, partread adds the predicate itself. Text in a string, a comment or a
quoted name is not a placeholder.

*[[range-part-expr]]*, *[[mod-part-expr]]*
	The slice's whole predicate on the key, which need not be among the result's
	columns. Implies that method.

_COL_ *= [[part-value]]*
	The comparison with one value; implies *value*. Elsewhere the bare placeholder
	becomes the value's literal.

*[[node-number]]*, *[[node-number-base-one]]*, *[[node-count]]*
	The slice's index from 0, from 1, and the number of slices. Your own predicate
	then decides which rows each slice holds.

# CONNECTIONS AND LIMITS

*--snapshot* *auto*|*require*|*off*
	*auto* shares one snapshot among the jobs, and reads with one statement where it cannot.
	*require* fails instead. *off* reads in parallel with no shared snapshot, so a concurrent write
	can be seen by some slices only. *auto* does that too, with a warning, on a source
	where even one statement can see part of a write.

*--lock-timeout* _SECONDS_
	Some databases share a snapshot only under a lock that makes writers wait while the jobs
	start. This is the longest wait for that lock. Default 2; 0 never locks. If you give
	this flag, it also limits each wait for a lock on the target, and a longer wait is exit 3.

*--deadline* _AMOUNT_
	Cancels the run after this long, such as 90s, 45m or 2h. That is exit 3, like
	any other failure. Each flag that takes _SECONDS_ also takes such an amount.

*--max-rate* _SIZE_
	The most bytes of values a second from the source, for all jobs together.

*--timeout* _SECONDS_
	How long a connection may be silent. By default there is no limit, and TCP
	keep-alives find a dead peer.

*--retries* _N_
	How often a slice is tried again after its connection is lost. Default 3, at
	most 100.

*--setup* _SQL_
	Runs first on each connection. May be repeated. A time-out that it sets is
	obeyed, while those of the server are lifted.

*--dialect* _D_
	The SQL that an ODBC source speaks: *postgresql*, *mysql*, *sqlite*, *oracle*,
	*db2*, *sqlserver*, *hive*, *cassandra*, *generic*, or one of your own. The
	default follows the server's name.

*--templates* _DIR_
	The entries of _DIR_/_D_/dialect.ini and _DIR_/_D_/ddl.ini replace the
	installed ones, or make a new dialect.

*--memory* _SIZE_
	The memory for rows that wait their turn, or are sorted or grouped. K, M, G and T are powers
	of 1024. Default 256M.

*--temp-dir* _DIR_
	Where rows wait that do not fit into *--memory*. All rows of a routed output, a mirror or a copy
	into SQLite wait there too. Default TMPDIR.

# OUTPUT

CSV has PostgreSQL's form for every source: a header, NULL as nothing, the empty
string as *""*, binary as *\\x* and hex, and UTF-8. TSV is the same with a tab.

Arrow and Parquet have exact types. A type with no exact match becomes the server's
text. A value that its column's type cannot hold, such as an infinite date, is exit
2; *--types* _COL_*:text* keeps it. For files, *--types* takes *text*, *boolean*,
*int8* to *int64*, *uint8* to *uint64*, *float32*, *float64*, *decimal(*_P_*,*_S_*)*,
*binary*, *date*, *time*, *timestamp*, *timestamptz*, *interval*, *uuid* and *json*,
each also with *[]*, and their usual SQL spellings. _docs/formats.md_ has the table.

*-o*, *--output* _PATH_
	Without it, or with *-*, rows go to standard output.

	A _file_ appears whole or not at all, and a failed run leaves the earlier one
	as it was. A link is followed, and the earlier file's mode is kept. The ending
	gives the format: _.csv_, _.tsv_ or _.jsonl_, each also with _.gz_ or _.zst_;
	or _.arrow_, _.arrows_ (the stream) or _.parquet_. The ending of another
	well-known format (_.orc_, _.json_, _.xlsx_, _.db_, _.xz_ and the like) is
	refused without *--format*, and any other ending is CSV.

	A _folder_ (a path that ends in */*, or one that exists) gets _part-00000.csv_
	and so on, one for each slice and each with its header, and
	_\_manifest.json_ with their rows, sizes and XXH64 checksums. It replaces an
	earlier partread output whole, and refuses a folder that holds anything else.
	It is built beside its place, so it cannot be a mount point or the working
	folder. With *--slice*, a node adds only its own file and entry; the manifest
	says *"complete": true* once every slice is there.

	Several tables need a folder. Each gets such a folder inside it, named after
	the table, and all of them appear in one step.

	A file or a folder may be on S3, as *s3://*_BUCKET_*/*_KEY_. A folder there must be
	empty, unless it is a Delta Lake table.

	A named pipe, a device or _/dev/fd/N_ is written as a stream.

*--format* _FORMAT_
	*csv*, *tsv* or *jsonl*, each also with *.gz* or *.zst*; or *arrow*,
	*arrow-stream* or *parquet*. Overrides the ending. *buckets* writes only the
	keys of *--key*, or the primary key, as [{"id|line": "7|1"}, ...].
	*delta* makes a folder a Delta Lake table, with one commit for each run.

*--compression* _CODEC_
	Of Parquet's pages: *snappy* (the default), *zstd* or *none*.

*--no-header*
	Leaves the column names out. This and the next three are for CSV and TSV only.

*--delimiter* _CHAR_
	One ASCII character, or *tab* or *\\t*.

*--null* _TEXT_
	How NULL is written. A value with the same text is quoted.

*--for-spreadsheet*
	Adds a BOM, and puts *'* before text and column names that start with *=*, *+*,
	*-*, *@*, a tab or a line break. Numbers stay as they are.

*--for-hive*, *--for-spark*
	Parquet has only the types that this reader gets right. Give the same flag to
	*ddl* for a table over the files.

*--resume*
	Goes on from the slices that an unfinished read into the same folder has left.
	The source, the rows and the format must be the same, and the result is no longer
	from one snapshot. With this flag, a read that fails or is cancelled also leaves
	its finished slices; without it, only one that is killed does.

# TABLES

*--into* [_OWNER_.]_NAME_
	The table, by the target's rules of quoting. Default: the name of *--table*.

*--into-schema* _S_
	The schema of the tables. Default: the target's, or between two PostgreSQL
	databases with *--all* or *--tables*, each table's own.

*--names* *keep*|*lower*|*snake*
	The spelling of table and column names in the target or the output.

*--carry* *all*|*keys*
	What a new table takes from its source. *keys* is NOT NULL and the primary key,
	and is the default for routed tables. *all* adds defaults, identity, generated
	columns, enums, checks, indexes, comments and foreign keys. What is left behind
	is printed, and listed in the summary. A row that breaks a carried constraint
	is exit 2. _docs/carry.md_ has the rules.

*--target-dialect* _D_
	*postgresql*, *mysql*, *sqlite*, *hive*, *oracle*, *db2* or *sqlserver*.
	Default: the source's. For *copy* it is the target's.

*--types* _COL_:_TYPE_,...
	The target's own types for these columns, in place of the type map's.

*--zero-dates* null
	Take MySQL's zero dates as NULL, where they would stop the run.

*--into-field* _COL_
	Makes a table for each value of _COL_, and the value is the table's whole name.

*--native*
	With *--by*, makes the tables range or list partitions of one parent. For
	*copy*, a parent that exists implies it.

*--partitions* _N_
	With *--by*, *ddl* makes _N_ hash partitions.

*--ahead* _N_
	*ddl* adds _N_ periods after the last.

# ROUTING

*--by* _COL_
	Makes a table for each value of _COL_, such as _orders\_paid_. Rows with NULL go to
	_orders\_default_. *read -o* _DIR_/ makes a subfolder instead, such as _status=paid_.
	Several columns, in a list or by repeating it, give subfolders within
	subfolders.

*--per* *day*|*month*|*year*
	With *--by*, makes a table or subfolder for each period: _orders\_202401_ or _placed\_month=2024-01_.

*--from* _DATE_, *--to* _DATE_
	The first and the last period, as 2024-01-31, 2024-01 or 2024. Other rows are
	left out. *replace* also empties the periods in this range that receive no rows.
	Without these flags, *ddl* reads the column for its earliest and its latest date.

*--zone* _NAME_
	The zone in which an instant's period is taken, such as Europe/Berlin or
	+02:00. Default UTC.

*--keep* _N_
	Drops the periods before the latest _N_ up to today's, and loads no row into them.

*--drop-by*
	Leaves the routing column out.

*--max-tables* _N_
	Refuses more tables, partitions or subfolders than this. Default 10000.

# LOADING

These are for *copy*. Those up to *--state* are also for a routed folder or a Delta table.

*--mode* *append*|*replace*|*upsert*|*mirror*|*overwrite*
	*append*, the default for tables, adds the rows. *replace* replaces the tables
	or subfolders that receive rows. *upsert* updates or adds each row of a table.
	*mirror* also deletes the rows that the source lacks, and rewrites no equal row.
	*overwrite* replaces a whole folder. An existing routed folder has no default.

*--evolve*
	Adds the source's new columns to the target, fills them for the rows that are
	there, and widens types. It never drops or narrows.

*--allow-empty*
	Lets *replace*, *mirror* or *overwrite* go on when no row was read.

*--allow-filter*
	Lets *mirror* or a routed *replace* with *--where* or *--exclude* go on where a table or
	subfolder has rows. The rows that the filter leaves out are then deleted from the target.

*--dry-run*
	Reads the rows, and prints what would be created, added to, replaced, mirrored
	and dropped, and how many rows would go. Without *--rejects* it lists each bad
	row, and then fails.

*--rejects* _FILE_, *--max-rejects* _N_
	Rows that do not parse or fit go to _FILE_ as JSON Lines, and the rest load.
	More than _N_, by default 1000, are an error, and nothing changes.

*--watermark* _COL_, *--state* _FILE_
	Loads only the rows that earlier runs have not loaded, by a _COL_ that only grows. The
	target keeps the state, and _FILE_ is a copy. The run waits for open transactions of the source that
	have written, and is exit 3 if one is still open after 55 seconds.

*--lookback* _AMOUNT_
	With *upsert*, starts this far before the last run's end. Use it if the values of _COL_ are picked before their
	transaction begins. _AMOUNT_ is a number for a numeric column, and otherwise a time such as 30m, 2h or 7d.

*--match-key* _A_[,_B_]
	The columns by which *upsert* and *mirror* find a row, and *verify* pairs two.
	Default: the table's primary key. A routed *replace* also deletes rows with the new
	rows' keys from the other periods. An append with *--watermark* recognises a row by these columns.

*--verify*
	Reads the loaded rows back before the commit. If they differ from those that were
	read, nothing is published, and the exit code is 1.

*--no-create*
	Refuses a missing table, and adds no partition.

*--target-setup* _SQL_
	Runs first on each connection to the target. May be repeated.

# FOLLOWING

The first run of *follow* copies the tables at an exact position of the log of
PostgreSQL, MariaDB or MySQL. From there on, each change is applied exactly once,
in whole transactions. A signal ends it with exit 0. With *--evolve*, a table that
has changed in a way that the log does not tell is copied afresh. Without it, that
is exit 2. *--mode mirror* lets the first copy replace rows that are there.

*--name* _NAME_
	Names the position, which the target holds, and on PostgreSQL the slot and the
	publication. Up to 40 lower-case letters, digits and underscores.

*--once*
	Catches up to the moment at which the run started, and exits.

*--status*
	Prints the position, the lag, and the size of the log that the source keeps for
	it. With *--json* it prints JSON.

*--drop*
	Removes the position and what was made on the source. The tables stay.

# COMPARING

*verify* prints a JSON line for each row that is _missing_ from the target, _extra_
in it, or _changed_, with its key and the columns that differ; on a terminal, a
table. Columns match by name, and values by meaning: 1.50 equals 1.5, but NULL is
not the empty string. A column that the target lacks is a difference, and one that
only the target has is a warning. _docs/verify.md_ has the rules.

*--columns*, *--where* and *--exclude* narrow both sides, also queries. The flags
under FILES AS SOURCES describe whichever side is a file. With the flags under ROUTING,
the target is the tables that *copy* would fill. Rows are paired by *--match-key*,
or else by the primary key; with neither, by all their columns. Both sides' rows
wait in *--temp-dir*.

*--target-table* [_OWNER_.]_NAME_
	The target's table. Default: the name of *--table*.

*--target-query* _SQL_
	One SELECT on the target, in place of a table.

*--target-where* _COND_
	Narrows the target in place of *--where*.

*--ignore-columns* _A_,_B_
	Leaves these columns out.

*--tolerance* _X_
	Numbers outside the key are equal if they are at most _X_ apart. Needs a key.

*--show-values*
	Also prints both values of each column that differs, and the values of a missing
	or extra row.

*--max-differences* _N_
	Prints at most _N_ rows. All are counted. Default 1000.

*--digest*, *--no-digest*
	Two servers of one kind can first compare checksums of groups of rows, and send only the groups that
	differ. By default a short trial shows whether that is quicker than fetching all rows.

# REPORTING

Messages and the text of *plan* show a control character in the form \\u001b. So
do *ddl*, *verify* and the summary on a terminal. *plan --json* has the exact
SQL, and rows are never changed.

Standard output carries data only. Standard error carries progress, warnings, and
one closing line. Progress names what the run is doing, or whose lock it waits for.
In a log it is a line after ten seconds, and then one each minute.

*--no-sync*
	Does not wait until the output, the state file, the summary and *hold*'s plan are
	on disk, so a power cut soon after exit 0 can lose them. Standard output is
	never synced.

*--summary* _FILE_
	Writes the outcome as JSON, on failure too: *status* (ok, different, error, cancelled
	or unknown),
	*error*, *rows*, *bytes*, *seconds*, *split*, *key*, *jobs*, *snapshot* (shared,
	single or none), *retries*, *slices*, *outputs*, *warnings*, *started* and *phases*; where they
	apply, *table*, *watermark*, *tables* and *not\_carried*. *verify* adds
	*missing*, *extra* and *changed*, among others. It cannot be
	inside the output folder, or replace the output, the query file or a database.

*--json*
	Makes *plan*, *tables* and *drivers* print JSON, and *verify* on a terminal too.
	Each *sql* of a plan runs as it stands in
	the database's own client.

*--quiet*
	Prints only errors. The summary still has the warnings.

*-v*, *--verbose*
	Also prints what was decided, and each slice as it ends.

*-h*, *--help*
	Prints a command's flags, with examples.

*-V*, *--version*
	Prints the version.

# EXIT STATUS

*0*
	Done; for *verify*, no difference.

*1*
	*verify* or *--verify* found differences. A failed read is never 1.

*2*
	The call, query, credentials or data is wrong, so a rerun will not help.

*3*
	A connection, server or disk failed, so a rerun may help.

*4*
	The commit of a *copy*, to S3 or to a Delta table was sent, and its outcome could not be learned. The
	message says how to check.

*128+n*
	Ended by SIGINT, SIGTERM or SIGHUP, with the servers' queries cancelled. A
	further signal after two seconds ends it without waiting for that. 141 means that
	the reader closed the pipe.

After any exit code but 0 and 4, a file, folder or table is as it was before. There are two exceptions: MySQL
may keep new, empty tables, and if a node's last sync fails, its whole slice may stay in the folder. A
pipe may have received some of the rows.

# EXAMPLES

A table to a compressed file:

```
partread read postgresql://db/shop -t orders -o orders.csv.zst
```

A query in its own order, over eight connections:

```
partread read env:SHOP -j 8 -q 'SELECT * FROM orders ORDER BY id' > orders.csv
```

One of four machines, into a shared folder, with no snapshot between them:

```
partread read env:SHOP -t orders --slices 4 --slice 2 -o /mnt/shared/orders/
```

A whole database, with its indexes and foreign keys:

```
partread copy mysql://db/shop postgresql://dw/mart --all --names lower
```

Three months of a table, reloaded into a table for each:

```
partread copy env:SHOP env:MART -t orders --by placed --per month \\
    --mode replace --from 2024-01 --to 2024-03
```

# SEE ALSO

*psql*(1), *mariadb*(1), *sqlite3*(1), *xxhsum*(1)
