#include "timeline/columns.h"

#include <algorithm>

namespace scd2::timeline {

Columns::Columns(const Rules& rules, const Judge& judge)
    : rules_(rules.columns), judge_(judge),
      derives_(std::any_of(rules_.begin(), rules_.end(), [](const ColumnRule& rule) {
          return rule.behaviour == Behaviour::Previous || rule.behaviour == Behaviour::Current ||
                 rule.behaviour == Behaviour::OverwrittenEverywhere;
      }))
{
}

bool Columns::same(size_t column, Value a, Value b) const
{
    if (a.id == b.id)
        return true;
    return a.id != Value::null_id && b.id != Value::null_id && judge_.equal(column, a.id, b.id);
}

bool Columns::all_same(const Values& a, const Values& b) const
{
    for (size_t c = 0; c < rules_.size(); c++)
        if (!same(c, a[c], b[c]))
            return false;
    return true;
}

bool Columns::differs(size_t column, Value stored, Value input) const
{
    return stored.delivered && input.delivered && !same(column, stored, input);
}

bool Columns::within(size_t column, Reach reach) const
{
    const Behaviour behaviour = rules_[column].behaviour;
    return (behaviour == Behaviour::Overwritten && reach != Reach::None) ||
           (behaviour == Behaviour::OverwrittenEverywhere && reach == Reach::Key);
}

bool Columns::is_compared(size_t column) const
{
    const Behaviour behaviour = rules_[column].behaviour;
    return behaviour == Behaviour::Tracked || behaviour == Behaviour::Overwritten ||
           behaviour == Behaviour::OverwrittenEverywhere;
}

bool Columns::is_statable(size_t column) const
{
    return is_compared(column) || rules_[column].behaviour == Behaviour::Fixed;
}

bool Columns::tracked_differ(const Values& stored, const Values& input) const
{
    for (size_t tried = 0, c = last_differing_; tried < rules_.size(); tried++, c++) {
        c = c < rules_.size() ? c : 0;
        if (rules_[c].behaviour == Behaviour::Tracked && differs(c, stored[c], input[c])) {
            last_differing_ = c;
            return true;
        }
    }
    return false;
}

bool Columns::overwritten_differ(const Values& stored, const Values& input, Reach reach) const
{
    for (size_t c = 0; c < rules_.size(); c++)
        if (within(c, reach) && differs(c, stored[c], input[c]))
            return true;
    return false;
}

// No version keeps the old value of an overwritten column, so its previous_ value is noted as it is replaced.
void Columns::note_previous(Values& stored, const Values& input, Reach reach) const
{
    for (size_t c = 0; derives_ && c < rules_.size(); c++) {
        const size_t of = rules_[c].of;
        if (rules_[c].behaviour == Behaviour::Previous && within(of, reach) && differs(of, stored[of], input[of]))
            stored[c] = stored[of];
    }
}

void Columns::overwrite(Values& stored, const Values& input, Reach reach) const
{
    note_previous(stored, input, reach);
    for (size_t c = 0; c < rules_.size(); c++)
        if (within(c, reach) && differs(c, stored[c], input[c]))
            stored[c] = input[c];
}

bool Columns::fill(Values& stored, const Values& input) const
{
    bool changed = false;
    for (size_t c = 0; c < rules_.size(); c++) {
        if (stored[c].delivered || !input[c].delivered || !is_statable(c))
            continue;
        if (same(c, stored[c], input[c])) {
            stored[c].delivered = true;
        } else {
            stored[c] = input[c];
            changed = true;
        }
    }
    return changed;
}

Values Columns::succeed(const Values* before, const Values* any, const Values& input) const
{
    if (before == nullptr) {
        Values first = input;
        for (size_t c = 0; any != nullptr && c < rules_.size(); c++)
            if (rules_[c].behaviour == Behaviour::Fixed && (*any)[c].delivered)
                first[c] = (*any)[c];
        return first;
    }

    Values next = *before;
    note_previous(next, input, Reach::Key);
    for (size_t c = 0; c < rules_.size(); c++) {
        const Behaviour behaviour = rules_[c].behaviour;
        if (is_compared(c) || behaviour == Behaviour::Key || behaviour == Behaviour::Payload ||
            (behaviour == Behaviour::Fixed && !next[c].delivered))
            next[c] = input[c];
    }
    return next;
}

void Columns::correct(Values& stored, const Values& input) const
{
    note_previous(stored, input, Reach::Key);
    fill(stored, input);
    for (size_t c = 0; c < rules_.size(); c++)
        if (input[c].delivered && (is_compared(c) || rules_[c].behaviour == Behaviour::Payload))
            stored[c] = input[c];
}

void Columns::absorb(Values& stored, const Values& next) const
{
    fill(stored, next);
    for (size_t c = 0; c < rules_.size(); c++)
        if (within(rules_[c].behaviour == Behaviour::Previous ? rules_[c].of : c, Reach::Key) && next[c].delivered)
            stored[c] = next[c];
}

void Columns::realise(Values& stored, const Values& input) const
{
    for (size_t c = 0; c < rules_.size(); c++)
        if (input[c].delivered && (is_statable(c) || rules_[c].behaviour == Behaviour::Payload))
            stored[c] = input[c];
}

void Columns::echo(Values& flagged, const Values& last) const
{
    for (size_t c = 0; c < rules_.size(); c++)
        if (const Behaviour behaviour = rules_[c].behaviour;
            behaviour != Behaviour::Key && behaviour != Behaviour::Carried && behaviour != Behaviour::Payload)
            flagged[c] = last[c];
}

bool Columns::echo_current(Values& dead, const Values& last) const
{
    bool changed = false;
    for (const ColumnRule& rule : rules_)
        if (rule.behaviour == Behaviour::Current && rules_[rule.of].behaviour == Behaviour::Tracked &&
            !same(rule.of, dead[rule.of], last[rule.of])) {
            dead[rule.of] = last[rule.of];
            changed = true;
        }
    return changed;
}

void Columns::echo_shared(Values& dead, const Values& last) const
{
    for (const ColumnRule& rule : rules_)
        if (rule.behaviour == Behaviour::Current)
            dead[rule.of] = last[rule.of];
    derive_shared(dead, last);
}

void Columns::take_payload(Values& flagged, const Values& input) const
{
    for (size_t c = 0; c < rules_.size(); c++)
        if (rules_[c].behaviour == Behaviour::Payload && input[c].delivered)
            flagged[c] = input[c];
}

void Columns::derive_previous(Values& stored, const Values* before, const Values& oldest) const
{
    for (size_t c = 0; derives_ && c < rules_.size(); c++) {
        const size_t of = rules_[c].of;
        if (rules_[c].behaviour != Behaviour::Previous || rules_[of].behaviour != Behaviour::Tracked)
            continue;
        if (before == nullptr)
            stored[c] = oldest[c];
        else
            stored[c] = differs(of, (*before)[of], stored[of]) ? (*before)[of] : (*before)[c];
    }
}

void Columns::derive_shared(Values& stored, const Values& newest) const
{
    for (size_t c = 0; derives_ && c < rules_.size(); c++) {
        const ColumnRule& rule = rules_[c];
        if (rule.behaviour == Behaviour::Current)
            stored[c] = newest[rule.of];
        else if (rules_[rule.behaviour == Behaviour::Previous ? rule.of : c].behaviour ==
                 Behaviour::OverwrittenEverywhere)
            stored[c] = newest[c];
    }
}

} // namespace scd2::timeline
