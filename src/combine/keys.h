// Sets of keys: to be read in order, looked up in a table, or stored in pages.
#pragma once

#include "pg/sorted_rows.h"
#include "pg/statement.h"
#include "store/combining.h"
#include "value/key.h"

namespace scd2::combine {

// Takes keys in any order, and gives each of them once.
class KeySet : pg::Pinned {
public:
    explicit KeySet(const pg::Columns& columns);

    void add(const Cell* key) { rows_.add(key); }
    // Adds the rows of a statement that selects a key.
    void add(pg::Statement& statement);
    // With repeats.
    int64_t size() const { return rows_.size(); }
    // The next key, valid until the next call, or null. No key may be added after the first call.
    const Cell* next();

private:
    value::Key key_;
    pg::SortedRows rows_;
    pg::Arena memory_;
    std::vector<Cell> last_;
};

// Numbered keys, for a statement that joins them as table p, with columns c0 for the number, c1, c2 and so on.
class Probes {
public:
    explicit Probes(pg::Types key_types);

    void add(int64_t number, const Cell* key);

    // An index cannot serve IS NOT DISTINCT FROM, so there is a statement for each pattern of NULLs among the keys.
    // `select` ends in a condition. `match` gives the SQL for one part, from that of the probe's column, or "" for
    // NULL.
    void run(const std::string& select, const std::function<std::string(size_t part, const std::string& probe)>& match,
             bool indexed, const pg::Statement::Visit& visit);

private:
    pg::Types types_;
    std::map<std::vector<bool>, pg::Rows> groups_;
    std::vector<bool> nulls_;
    std::vector<Cell> row_;
};

// Appends a key as this server holds it in memory, so that no setting and no function of its types has a say.
void append_bytes(std::string& bytes, const pg::Types& types, const Cell* key);

// Stores keys of one watched table as changed.
class PageWriter {
public:
    PageWriter(Oid target, Oid watched, pg::Types types);

    // A key that repeats the one before is left out.
    void add(const Cell* key);
    void flush();

private:
    Oid target_;
    Oid watched_;
    pg::Types types_;
    std::string page_;
    std::string key_;
    std::string last_key_;
};

// Returns false if the page stands for all keys, or its keys have other types.
bool read_page(const store::KeyPage& page, const pg::Types& types, const std::function<void(const Cell*)>& visit);

// Takes a key of one watched table out of a target's pages. `row` is as `key` reads it.
void drop_from_pages(Oid target, Oid watched, const value::Key& key, const Cell* row);

} // namespace scd2::combine
