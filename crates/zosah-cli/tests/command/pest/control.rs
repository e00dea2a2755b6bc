//! What a control file says, and the files that answer it.

use super::{CONTROL, append, assert_near, check, line, row, run};

#[test]
fn a_classic_set_up_is_fitted_and_answered_in_pests_files() {
    let sandbox = line(&[]);
    append(&sandbox, "++ies_num_reals(50) ++ies_num_reals(60) # twice\n++# forecasts(none)");
    let output = run(&sandbox, "").finds(9.1, &[("a", 1.06), ("b", 1.97)]);
    let output = output.errors(&[("b", 0.1 / 10_f64.sqrt())]).says("there is no prior");
    let output =
        output.says("2 adjustable parameters, 0 tied and 0 fixed; 7 observations, 5 weighted");
    assert_eq!(output.stderr.matches("ies_num_reals").count(), 1);
    assert!(output.json["output_errors"]["y6"].as_f64().unwrap() > 0.1);

    assert!(sandbox.read("case.run/case.par").starts_with("single point\n"));
    assert_near(&row(&sandbox, "case.par", "b")[1], 1.97);
    let residual = row(&sandbox, "case.rei", "y2");
    assert_eq!(residual[1], "near");
    residual[2..].iter().zip([5.2, 5.0, 0.2, 10.0]).for_each(|(own, it)| assert_near(own, it));
    assert_eq!(sandbox.table("case.run/residuals.csv")[3][3], "y2");
    sandbox.zosah("report case.pst").exits(0);
    assert!(sandbox.read("case.run/report.html").contains("y6"));
}

#[test]
fn equations_and_inequalities_count_in_phi() {
    // One inequality holds at the start, and the other misses by 3.
    let sandbox = line(&[("y5 0 0 far", "y5 50 1 less_than"), ("y6 0 0 far", "y6 10 1 g_far")]);
    append(&sandbox, "* prior information\npi1 2.0 * a\n& - 1.0D0 * LOG(b) = 0.0 3 regul");
    check(&sandbox).exits(0).says("Value: 2995").says("groups g_far, less_than");

    let output = run(&sandbox, "").exits(0);
    let (a, b) = (output.x("a"), output.x("b"));
    assert_near(&row(&sandbox, "case.rei", "pi1")[3], 2.0 * a - b.log10());
    let weighted = |name: &str| {
        let numbers =
            Vec::from_iter(row(&sandbox, "case.rei", name)[4..].iter().map(|n| n.parse().unwrap()));
        numbers.iter().product::<f64>().powi(2)
    };
    let phi: f64 = ["y0", "y1", "y2", "y3", "y4", "y5", "y6", "pi1"].map(weighted).iter().sum();
    assert!((phi - output.f()).abs() < 1e-9 && weighted("y6") == 0.0);
}

#[test]
fn an_equation_for_each_parameter_is_a_prior_with_the_same_sum() {
    let equations = "* prior information\npa 2 * a = 1 3 regul\npb -1 * log(b) = -0.5 20 regul";
    let [whole, with_another] = ["", "\npc 1 * a = 0 1 regul"].map(|more| {
        let sandbox = line(&[]);
        append(&sandbox, &format!("{equations}{more}"));
        run(&sandbox, "").exits(0).says("the prior is the prior information")
    });
    for (output, more) in [(whole, 0.0), (with_another, 1.0)] {
        let (a, b, misfit) =
            (output.x("a"), output.x("b"), output.json["misfit"].as_f64().unwrap());
        let data = [1.1, 2.9, 5.2, 6.8, 9.0].iter().zip(0..);
        let data: f64 = data.map(|(y, x)| 100.0 * (a + b * f64::from(x) - y).powi(2)).sum();
        let priors = 9.0 * (2.0 * a - 1.0).powi(2) + 400.0 * (b.log10() - 0.5).powi(2);
        assert!(
            (misfit - data - more * a * a).abs() < 1e-6
                && (output.f() - misfit - priors).abs() < 1e-6
        );
    }
}

#[test]
fn version_2_reads_its_tables_in_any_order_and_form() {
    let sandbox = line(&[]);
    let control = "# by hand\npcf version=2\n* model output external\nOUT.csv\n* model command line\n\
        \"awk -f line.awk line.in > line.out\"\n* parameter data external\nfirst.txt sep w missing_value gap\n\
        'more parameters.csv' sep=, missing_values=gap\n* observation data external\nobserved.csv\n\
        * prior information external\nequations.csv\n* model input\n.\\Line.TPL .\\line.in\n\
        * control data keyword\npestmode estimation\nnoptmax 0\nforecasts names.txt\n";
    sandbox.write("case.pst", control);
    sandbox.write("names.txt", "Y6\n");
    sandbox.write("out.csv", "sep=;\npest_file;model_file\nline.ins;line.out\n");
    sandbox.write(
        "first.txt",
        "name transform value lower_bound upper_bound group scale\nA none 1 -9 9 g gap\n",
    );
    let more = "name,PARNME,partrans,parval1,parlbnd,parubnd,partied\n\nx,b,log,1,0.1,9,\nx,c,tied,3,0,1,B\n,,,\n";
    sandbox.write("more parameters.csv", more);
    let rows = (0..7)
        .map(|x| format!("y{x},{x},{},g,{}\n", u8::from(x < 3), if x == 2 { "1" } else { "" }));
    sandbox.write(
        "observed.csv",
        "obsnme,obsval,weight,obgnme,less_than\n".to_owned() + &String::from_iter(rows),
    );
    sandbox.write("equations.csv", "pilbl,equation,weight,obgnme\npi,1.0 * c = 0,1,g\n");
    let output =
        check(&sandbox).exits(0).says("Value: 15.0").says("noptmax").says("Outputs:\n  y6 = 7");
    output.says(
        "2 adjustable parameters, 1 tied and 0 fixed; 7 observations, 3 weighted; 1 prior equation",
    );

    sandbox.edit("more parameters.csv", "log,1,", "log,one,");
    check(&sandbox).exits(2).says("more parameters.csv, line 3: the value is `one`");
}

#[test]
fn files_as_windows_saves_them_read_alike() {
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{text}").into_bytes(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("{}\x1a", text.replace('y', "Y").replace("~a", "~A")).into_bytes(),
    ];
    for form in forms {
        let sandbox = line(&[]);
        for name in ["case.pst", "line.tpl", "line.ins"] {
            sandbox.write(name, form(&sandbox.read(name).replace('\n', "\r\n")));
        }
        sandbox.zosah("check case.pst --keep kept").exits(0).says("Value: 2950");
        assert_eq!(sandbox.read("kept/line.in"), format!("{0:>25} {0:>25}\n", "1.00000000000"));
    }
}

#[test]
fn intervals_are_for_the_named_forecasts() {
    let sandbox = line(&[]);
    append(&sandbox, "++forecasts(y6)");
    let output = run(&sandbox, "--intervals").exits(0);
    let intervals = output.json["output_intervals"].as_object().unwrap();
    assert_eq!(Vec::from_iter(intervals.keys()), ["y6"]);
    assert_near(&intervals["y6"][1].to_string(), 12.88 + 1.96 * 0.1 * 1.8_f64.sqrt());
}

#[test]
fn what_would_change_the_answer_is_refused_by_name_and_line() {
    let end = "line.ins line.out\n";
    let option = |text: &str| (end, format!("{end}{text}"));
    let edit = |from, to: &str| (from, to.to_owned());
    for ((from, to), message) in [
        (
            edit("estimation", "regularisation"),
            "line 3: the mode `regularisation` is not supported",
        ),
        (edit("estimation", "pareto"), "line 3: the mode `pareto`"),
        (edit("near\nfar", "near noise.cov\nfar"), "line 12: a covariance of observations"),
        (option("++obscov(noise.cov)"), "line 27: `obscov`"),
        (option("++tie_by_group(true)"), "line 27: `tie_by_group`"),
        (option("++forecasts(y7)"), "line 27: the forecast `y7` is no observation"),
        (option("++parcov(gone.unc)"), "line 27: there is no file `gone.unc`"),
        (
            option("* prior information\np 1 * c = 0 1 g"),
            "line 28: the control file has no parameter `c`",
        ),
        (option("* prior informaton"), "line 27: `prior informaton` is no section"),
        (edit("0.01 100", "100 0.01"), "line 10: `b`: the lower bound (100.0) is above"),
        (edit("0.01 100", "0 100"), "line 10: `b`: `log` needs a lower bound above zero"),
        (edit("b log", "b tied"), "line 10: `b` is tied, and has no parent"),
        (edit("b log", "A log"), "line 10: `a` is listed twice"),
        (edit("1.1 10", "1,1 10"), "line 15: the value is `1,1`, and not a number"),
        (edit(" 10 near", " 0 near"), "no observation has a weight"),
        (edit("y6 0 0 far", "y6 0 0 far\ny7 0 0 far"), "line 22: no instruction reads `y7`"),
        (edit("y6 0 0 far\n", ""), "line.ins, line 2: the control file has no observation `y6`"),
        (edit("b log", "c log factor 1 1 2 g 1 0\nb log"), "line 10: `c` is in no template"),
        (
            edit("line.tpl line.in", "line.tpl ../line.in"),
            "line 25: `../line.in` must be a relative path",
        ),
        (edit(CONTROL, "command = 'true'"), "line 1: a PEST control file begins with `pcf`"),
    ] {
        check(&line(&[(from, &to)])).exits(2).says(message);
    }
}
